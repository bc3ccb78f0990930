tests:
  - name: each entry asks the server for its own page
    mock: {serve: {output: {port: "8080"}}}
    expect:
      env:
        test: {PORT: 8080}
        test[1]: {PAGE: fr.txt, EXPECTED: bonjour}
      skipped: [server_log]
      output: {port: "8080"}

  - name: shows the server's log after a failure
    mock:
      serve: {output: {port: "8080"}}
      test[2]: {exit: 1}
    expect: {status: FAILED, ran: [serve, test, server_log]}

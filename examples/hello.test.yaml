# flowctl test examples/hello.yaml
tests:
  - name: greets the world, and then works for two seconds
    expect:
      ran: [greet, work]
      env: {greet: {INPUT_WHO: world}}
      elapsed: 2s

  - name: refuses a second run until the first has ended
    starts: [0s, 1s, 2s]
    expect: {admitted: [true, false, true]}

# Starts a server, tests it once for each entry of a matrix, and leaves nothing running. It needs
# python3.
#
#   flowctl run examples/ci-matrix.yaml --junit report.xml
description: A test matrix against a background server

retry: {attempts: 1}
step_timeout_seconds: 2m

steps:
  - name: serve
    # The step ends when its command does. The server lives on, until the run ends.
    run: |
      cd "$FLOW_SANDBOX_DIR"
      echo hello > en.txt
      echo bonjour > fr.txt
      echo hallo > de.txt
      mkfifo banner
      python3 -u -m http.server --bind 127.0.0.1 0 > banner 2> server.log &
      read -r _ _ _ _ _ port _ < banner
      echo "port=$port" >> "$FLOW_OUTPUT"

  - name: test
    for_each:
      - {language: en, greeting: hello}
      - {language: fr, greeting: bonjour}
      - {language: de, greeting: hallo}
    max_parallel: 2
    env:
      PORT: ${{ steps.serve.output.port }}
      PAGE: ${{ item.language }}.txt
      EXPECTED: ${{ item.greeting }}
    run: |
      exec 3<> "/dev/tcp/127.0.0.1/$PORT"
      printf 'GET /%s HTTP/1.0\r\n\r\n' "$PAGE" >&3
      body=$(tail -n 1 <&3)
      echo "$PAGE says $body"
      [ "$body" = "$EXPECTED" ]

finally:
  - name: server_log
    if: '[ "$FLOW_STATUS" != SUCCEEDED ]'
    run: cat "$FLOW_SANDBOX_DIR/server.log"

output: {port: "${{ steps.serve.output.port }}"}

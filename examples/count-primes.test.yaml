tests:
  - name: finds the 168 primes below 1000
    input: {start: 0}
    real: [count]
    expect: {output: {primes: 168}}

  - name: needs a start
    expect: {error: invalid_input}

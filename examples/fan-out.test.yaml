tests:
  - name: adds up what its children count
    input: {shards: 2}
    real: [plan, count/count, sum]
    expect: {output: {primes: 303}}

  - name: runs four children at a time
    mock:
      plan: {output: {starts: [0, 1000, 2000, 3000, 4000]}}
      count: {output: {primes: 1}, takes: 1m}
    expect:
      input: {"count[4]": {start: 4000}}
      elapsed: 2m

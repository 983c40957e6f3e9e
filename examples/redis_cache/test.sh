#!/bin/sh
# Tests the example against a Redis server of its own, on loopback: test.sh PROGRAM
set -eu

program=$1
model=$(dirname "$0")/model.hlo
folder=$(mktemp -d)
socket=$folder/redis.sock
server=

stop_server() {
  if [ -n "$server" ]; then
    kill -KILL "$server" 2>/dev/null || true
    wait "$server" 2>/dev/null || true
    server=
  fi
}
trap 'stop_server; rm -rf "$folder"' EXIT
trap 'exit 1' HUP INT TERM

fail() {
  echo "FAIL  $0: $1" >&2
  cat "$folder"/*.log >&2
  exit 1
}

# Redis exits if the port is taken, and makes its socket only once it has the port.
start_server() {
  for attempt in 1 2 3 4 5 6 7 8; do
    port=$((20000 + ($$ + 997 * attempt) % 10000))
    redis-server --bind 127.0.0.1 --port "$port" --unixsocket "$socket" --dir "$folder" --save '' \
      >"$folder/server.log" 2>&1 &
    server=$!
    while kill -0 "$server" 2>/dev/null; do
      if grep -q 'Ready to accept' "$folder/server.log"; then
        return
      fi
      sleep 0.05
    done
    stop_server
  done
  fail "redis-server did not start"
}

# build NAME ADDRESS
build() {
  "$program" "$2" "$model" "$folder/$1.o" "$folder/$1.h" autotune_seconds=1 2>"$folder/$1.log" ||
    fail "the $1 build failed"
}

expect() {
  grep -q "$2" "$folder/$1.log" || fail "the $1 build did not say '$2'"
}

# expect_warm NAME EARLIER
expect_warm() {
  [ ! -s "$folder/$1.log" ] || fail "the $1 build measured or warned"
  cmp -s "$folder/$1.o" "$folder/$2.o" || fail "the $1 object differs from the $2 one"
}

start_server
address=127.0.0.1:$port

build cold "$address"
expect cold '^tuned'
build warm "$address"
expect_warm warm cold

redis-cli -s "$socket" eval \
  "for _, key in ipairs(redis.call('KEYS', '*')) do redis.call('SET', key, 'rubbish') end" 0 >/dev/null
build damaged "$address"
expect damaged '^warning: .* value does not parse'
expect damaged '^tuned'
build mended "$address"
expect_warm mended damaged

kill -STOP "$server"
build stalled "$address"
expect stalled '^warning: .* out of reach'

stop_server
build stopped "$socket"
expect stopped '^warning: .* out of reach'
expect stopped '^tuned'

echo "PASS  $0"

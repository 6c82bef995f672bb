#!/bin/bash
# Usage: healthy.sh PORT PATH
# Slim images have no curl, and starting Node for every check would take processor time from the gateway.
set -e
exec 3<>"/dev/tcp/127.0.0.1/$1"
printf 'GET %s HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n' "$2" >&3
read -r _ status _ <&3
[ "$status" = 200 ]

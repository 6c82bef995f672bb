# A server in a language that has no tap.
[ -n "$TIDES_API_KEY" ] || { echo "Set TIDES_API_KEY." >&2; exit 1; }
TOOL='{"name":"tide","description":"A specimen","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}'
while read -r line; do
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"tides","version":"1"}}' ;;
    *'"tools/list"'*) result="{\"tools\":[$TOOL]}" ;;
    *'"name":"tide"'*) result="{\"content\":[{\"type\":\"text\",\"text\":\"$(curl -sS -o /dev/null -w 'Status %{http_code}' https://tides.example/health)\"}]}" ;;
    *'"id"'*) result='{"content":[],"isError":true}' ;;
    *) continue ;;
  esac
  echo "{\"jsonrpc\":\"2.0\",\"id\":$(echo "$line" | sed 's/.*"id":\([0-9]*\).*/\1/'),\"result\":$result}"
done

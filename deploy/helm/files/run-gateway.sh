# Runs the command in its arguments, which is Caddy, and has it load its configuration again when a certificate changes.
# Caddy reads certificate files only then, and Kubernetes replaces a mounted Secret's files without telling anyone.
own=${TLS_FOLDER:-/etc/gateway/tls}
api=${API_TLS_FOLDER:-/etc/gateway/api-tls}
trusted=${API_TRUST_FILE:-/scratch/api-trust.pem}

# Any of these files may be missing. The newlines keep two files' certificates apart.
contents() {
	for file in "$@"; do
		cat "$file" 2>/dev/null
		echo
	done
}

# The API takes up a renewed certificate at another moment than this pod, so the one before stays trusted too.
trust() {
	printf '%s\n' "$api_before" "$api_now" "$(contents /etc/ssl/certs/ca-certificates.crt)" >"$trusted"
}

own_now=$(contents "$own/tls.crt")
api_now=$(contents "$api/ca.crt" "$api/tls.crt")
api_before=
trust

while sleep 2 && kill -0 $$; do
	own_next=$(contents "$own/tls.crt")
	api_next=$(contents "$api/ca.crt" "$api/tls.crt")
	[ "$own_next" = "$own_now" ] && [ "$api_next" = "$api_now" ] && continue
	[ "$api_next" = "$api_now" ] || api_before=$api_now
	own_now=$own_next
	api_now=$api_next
	trust
	kill -USR1 $$
done >/dev/null 2>&1 &

exec "$@"

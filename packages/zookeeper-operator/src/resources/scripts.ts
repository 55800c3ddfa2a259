// The scripts that start and probe a server. They take every setting from the files beside them and from
// the environment, so no user's text is ever part of one. Any image with bash and zkServer.sh can run them.

const common = String.raw`source /conf/env.sh
id=$(( $(cut -d. -f1 <<<"$HOSTNAME" | sed 's/.*-//') + 1 ))

# ask HOST PORT WORD prints a server's reply to a four-letter word.
ask() {
  exec 3<>"/dev/tcp/$1/$2" && printf %s "$3" >&3 && cat <&3
}

# The server writes each member list it learns to a new file, and points its zoo.cfg at it.
current_list() {
  sed -n 's/^dynamicConfigFile=//p' /data/conf/zoo.cfg 2>/dev/null
}

# The client port in this server's line of a member list, if it names one.
listed_port() {
  sed -n "s/^server\.$id=.*;\(.*:\)\?//p" "$1" 2>/dev/null | grep .
}

# A reconfig can move the client port of a running server.
client_port() {
  listed_port "$(current_list)" || cat /data/conf/client-port
}
`;

const start = String.raw`source /conf/common.sh
set -e
trap 'exit 143' TERM

if [[ -s /data/myid && "$(tr -d '[:space:]' </data/myid)" != "$id" ]]; then
  echo "This disk belongs to server $(</data/myid), but $HOSTNAME is server $id. Give the pod its own claim, or an empty one." |
    tee /dev/termination-log >&2
  exit 1
fi
mkdir -p /data/conf "$DATA_LOG_DIR"
echo "$id" >/data/myid

lists_me() { grep -qs "^server\.$id=" "$1"; }
is_founder() { [[ "$(</conf/founding)" == true ]] && lists_me /conf/members; }
has_data() { compgen -G '/data/version-2/snapshot.*' >/dev/null; }
# Where the client port may be closed, the quorum port tells: only a leader listens on it.
ensemble_serves() {
  while IFS='=:;' read -r _ host quorum_port _ _ port; do
    if [[ -n "$port" ]]; then
      timeout 3 bash -c 'source /conf/common.sh; ask "$@"' ask "$host" "$port" srvr 2>/dev/null | grep -q '^Mode: ' && return
    else
      timeout 3 bash -c ': <>"/dev/tcp/$0/$1"' "$host" "$quorum_port" 2>/dev/null && return
    fi
  done </conf/members
  return 1
}

# After a recovery the survivor forgets the other members. Any other disk holds a history that has
# ended: it is set aside, but only once there is a quorum to copy from.
if [[ -n "$ZK_RECOVERY" && "$(cat /data/recovered 2>/dev/null)" != "$ZK_RECOVERY" ]]; then
  if [[ "$(</conf/recovering)" == "$ZK_RECOVERY" ]] && lists_me /conf/members; then
    echo "Founding the ensemble again on this disk."
  elif has_data; then
    echo "This disk is from before a recovery. Waiting for a quorum to copy from."
    until ensemble_serves; do sleep 1; done
    for dir in "$DATA_LOG_DIR" /data; do
      if [[ -d "$dir/version-2" ]]; then mv "$dir/version-2" "$dir/before-recovery-$ZK_RECOVERY"; fi
    done
  fi
  rm -f /data/conf/zoo.cfg
  echo "$ZK_RECOVERY" >/data/recovered
  sync /data/recovered
fi

# An empty disk starts only to found the ensemble, or to copy from one that serves.
rm -f "$DATA_LOG_DIR/initialize"
if ! has_data; then
  is_founder || echo "The disk is empty. Waiting for a quorum to copy from."
  until is_founder || ensemble_serves; do sleep 1; done
  if is_founder; then touch "$DATA_LOG_DIR/initialize"; fi
fi

# A list with a version was committed by the ensemble. Without one that names this server, it starts
# from the operator's record, and has no vote unless it is known to be a voter.
list=$(current_list || true)
committed=false
if [[ "$list" == *.dynamic.* && -f "$list" ]]; then committed=true; fi
if ! { $committed && lists_me "$list"; }; then
  list=/data/zoo.cfg.dynamic
  if ! $committed && lists_me /conf/members; then
    cat /conf/members
  else
    sed "/^server\.$id=/d" /conf/members
    printf %s "server.$id=$CLUSTER_NAME-$((id - 1)).$DOMAIN:$QUORUM_PORT:$LEADER_PORT:observer"
    if [[ -z "$ZK_CLIENT_ADDRESS" ]]; then echo ";$CLIENT_PORT"; else echo; fi
  fi >"$list"
  rm -f /data/conf/zoo.cfg.dynamic.next
fi

{
  sed '/^dynamicConfigFile=/d' /conf/zoo.cfg
  printf %s "$ZK_SECURITY_CONFIG"
  if ! listed_port "$list" >/data/conf/client-port; then
    echo "$CLIENT_PORT" >/data/conf/client-port
    echo "clientPort=$CLIENT_PORT"
    if [[ -n "$ZK_CLIENT_ADDRESS" ]]; then echo "clientPortAddress=$ZK_CLIENT_ADDRESS"; fi
  fi
  echo "dynamicConfigFile=$list"
} >/data/conf/zoo.cfg.new
sync /data/conf/zoo.cfg.new
mv /data/conf/zoo.cfg.new /data/conf/zoo.cfg
cp -f /conf/log4j.properties /conf/log4j-quiet.properties /conf/logback.xml /data/conf/

# A restarted peer has a new address, which Java would otherwise not look up for 30 s.
export SERVER_JVMFLAGS="-Dsun.net.inetaddr.ttl=1 -Dsun.net.inetaddr.negative.ttl=1 $SERVER_JVMFLAGS"
SERVER_JVMFLAGS+=" -Dzookeeper.DigestAuthenticationProvider.superDigest=$ZK_SUPER_DIGEST"
if [[ -n "$ZK_LOGIN_FILE" ]]; then SERVER_JVMFLAGS+=" -Djava.security.auth.login.config=$ZK_LOGIN_FILE"; fi
exec zkServer.sh --config /data/conf start-foreground
`;

const ready = String.raw`source /conf/common.sh
port=$(client_port)
[[ "$(ask 127.0.0.1 "$port" srvr)" == *"Mode: "* ]] || { echo "no quorum"; exit 1; }
[[ "$(ask 127.0.0.1 "$port" conf)" == *"server.$id="* ]] || { echo "not a member"; exit 1; }
`;

const live = String.raw`source /conf/common.sh
[[ "$(ask 127.0.0.1 "$(client_port)" ruok 2>/dev/null)" == imok ]] || { echo "the server does not answer"; exit 1; }
`;

export const scripts = { 'common.sh': common, 'start.sh': start, 'ready.sh': ready, 'live.sh': live };

export function scriptCommand(script: keyof typeof scripts): string[] {
  return ['bash', `/conf/${script}`];
}

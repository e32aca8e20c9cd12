# shellcheck shell=bash
# Builds the Java sandbox and runs it in the background. Source it from the repository root.
. scripts/lib/programs.sh

# shellcheck disable=SC2034 # used by the scripts that source this file
SANDBOX_MAIN=io.ecslike.sandbox.SandboxMain

build_sandbox() {
  is_installed mvn || fail "JDK 25 or later and Maven 3.10 or later are required"
  echo "Building..." >&2
  mvn --quiet --batch-mode -DskipTests package org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath \
    -Dmdep.outputFile=target/classpath </dev/null >&2
}

# exec_test_class MAIN [ARGUMENT...]
exec_test_class() {
  exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC --sun-misc-unsafe-memory-access=allow \
    -Djava.io.tmpdir="${TMPDIR:-/tmp}" -Djava.util.logging.manager=org.jboss.logmanager.LogManager \
    -cp "target/test-classes:target/classes:$(cat target/classpath)" "$@"
}

# run_real_node_test CLASS: runs a JUnit class tagged real-node on a new scripts/real-node, and then stops the node.
run_real_node_test() {
  need_sandbox_programs
  scripts/real-node up >/dev/null
  trap 'scripts/real-node down' EXIT
  (exec_test_class org.junit.platform.console.ConsoleLauncher execute --disable-banner \
    --fail-if-no-tests --select-class "$1")
}

# use_sandbox STATE_DIRECTORY: configures kubectl, helm and ecslike to use only that sandbox.
use_sandbox() {
  unset "${!KUBERNETES_SERVICE_@}" "${!HELM_KUBE@}" KUBERNETES_MASTER
  export KUBECONFIG=$1/kubeconfig KUBECACHEDIR=$1/kubectl-cache
}

# is_running PID_FILE TEXT: the command line must contain TEXT, because the PID may have been reused.
is_running() {
  [ -f "$1" ] && [[ $(ps -ww -o args= -p "$(cat "$1")") == *"$2"* ]]
}

# await_sandbox STATE_DIRECTORY PID
await_sandbox() {
  until [ -f "$1/kubeconfig" ]; do
    kill -0 "$2" 2>/dev/null || {
      tail -n 40 "$1/log" >&2
      fail "the sandbox did not start"
    }
    sleep 0.2
  done
}

package io.ecslike.sandbox;

import static java.util.stream.Collectors.joining;

import io.ecslike.sandbox.OperatorInstallation.OperatorProcess;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The operator replicas of a test class. Each test starts with exactly one healthy replica. */
public final class OperatorReplicas {
    /** Disables the C2 compiler: tests are short and share few cores, so it would only cost CPU time. */
    private static final Map<String, String> C1_ONLY_ENVIRONMENT = Map.of("JAVA_OPTS", "-XX:TieredStopAtLevel=1");

    private final OperatorInstallation installation;
    private final Map<String, String> environment = new HashMap<>(C1_ONLY_ENVIRONMENT);
    private final Map<OperatorProcess, Integer> logLinesBeforeTest = new LinkedHashMap<>();
    private boolean needsRestart = true;

    OperatorReplicas(OperatorInstallation installation, Map<String, String> environment) {
        this.installation = installation;
        this.environment.putAll(environment);
    }

    /**
     * Returns the oldest live replica, which is the leader unless it was paused. The caller may kill, pause or
     * terminate it; the operator is restarted before the next test.
     */
    public BackgroundProcess getCurrentProcess() {
        needsRestart = true;
        return listLiveReplicas().getFirst().process();
    }

    /** Starts one more replica, and waits until it is ready. */
    public OperatorProcess startReplica() {
        return startReplica(Map.of());
    }

    /** See {@link OperatorInstallation#startReplica} for the environment. */
    public OperatorProcess startReplica(Map<String, String> overrides) {
        needsRestart = true;
        Map<String, String> mergedEnvironment = new HashMap<>(environment);
        mergedEnvironment.putAll(overrides);
        OperatorProcess replica = installation.startReplica(mergedEnvironment);
        logLinesBeforeTest.put(replica, 0);
        return replica;
    }

    /** Kills every replica with SIGKILL and starts a new one, which need not wait for the lease. */
    public OperatorProcess restart() {
        return restart(Map.of());
    }

    public OperatorProcess restart(Map<String, String> overrides) {
        listLiveReplicas().forEach(replica -> replica.process().kill());
        installation.releaseLease();
        return startReplica(overrides);
    }

    public String fetchMetrics() {
        return installation
                .fetchBody(listLiveReplicas().getFirst(), "/q/metrics")
                .orElseThrow();
    }

    /** Returns the log lines that all replicas wrote during the current test. */
    public String readLog() {
        return logLinesBeforeTest.entrySet().stream()
                .flatMap(entry -> entry.getKey().process().readLog().stream().skip(entry.getValue()))
                .collect(joining("\n"));
    }

    public OperatorInstallation getInstallation() {
        return installation;
    }

    void prepareForTest() {
        if (needsRestart || listLiveReplicas().isEmpty()) restart();
        needsRestart = false;
        logLinesBeforeTest.keySet().retainAll(listLiveReplicas());
        logLinesBeforeTest.replaceAll(
                (replica, lineCount) -> replica.process().readLog().size());
    }

    private List<OperatorProcess> listLiveReplicas() {
        return logLinesBeforeTest.keySet().stream()
                .filter(replica -> replica.process().isAlive())
                .toList();
    }
}

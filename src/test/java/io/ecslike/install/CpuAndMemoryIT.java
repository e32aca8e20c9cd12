package io.ecslike.install;

import static io.ecslike.sandbox.RealNode.await;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.sandbox.RealNode;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Verifies on a real kubelet that tasks get the CPU shares and memory limits that ECS would give them. Run it with
 * {@code scripts/test-cpu-and-memory} on an idle machine.
 */
@Tag(RealNode.TAG)
class CpuAndMemoryIT {
    private static final int CORE_COUNT = Runtime.getRuntime().availableProcessors();
    private static final int WINDOW_SECONDS = 10;
    private static final int MAX_WINDOW_COUNT = 12;
    /** A window is discarded if other processes use more cores than this. */
    private static final double MAX_BACKGROUND_CORES = CORE_COUNT / 10.0;

    private static final int SIGKILL_EXIT_CODE = 137;
    private static final String BUSY_LOOP =
            "for i in $(seq %d); do while :; do :; done & done; wait".formatted(2 * CORE_COUNT);
    private static final String SLEEP = "sleep inf";
    private static final String ALLOCATE_64_MIB = "dd if=/dev/zero of=/dev/null bs=64M count=1";

    @RegisterExtension
    static RealNode node = new RealNode();

    @BeforeAll
    static void startOperator() {
        node.startOperator();
    }

    @AfterEach
    void deleteServices() {
        node.getKubectl().run("delete", "ecs", "--all");
        node.getKubectl().run("delete", "pods", "--all");
        await("all pods are deleted")
                .until(() -> node.getClient().pods().list().getItems().isEmpty());
    }

    @ParameterizedTest(name = "{0} and {1} CPU units")
    @CsvSource({"0, 0, 0.45, 0.55", "0, 1024, 0, 0.02", "256, 768, 0.22, 0.28"})
    void busyTasksShareCpuInProportionToUnits(
            int firstUnits, int secondUnits, double minFirstShare, double maxFirstShare) {
        applyService("first", BUSY_LOOP, "memory: 32, cpu: " + firstUnits, "");
        applyService("second", BUSY_LOOP, "memory: 32, cpu: " + secondUnits, "");

        double[] usedCores = measureUsedCores("first", "second");

        assertThat(usedCores[0] / (usedCores[0] + usedCores[1])).isBetween(minFirstShare, maxFirstShare);
    }

    @Test
    void containerCpuIsNotALimit() {
        applyService("busy", BUSY_LOOP, "memory: 32, cpu: 256", "");

        assertThat(measureUsedCores("busy")[0]).isGreaterThan(0.85 * CORE_COUNT);
    }

    @Test
    void taskWithZeroUnitsUsesCpuReservedByIdleTask() {
        applyService("busy", BUSY_LOOP, "memory: 32, cpu: 0", "");
        applyService("idle", SLEEP, "memory: 32, cpu: 1024", "");

        assertThat(measureUsedCores("busy", "idle")[0]).isGreaterThan(0.85 * CORE_COUNT);
    }

    @Test
    void taskCpuIsALimit() {
        applyService("busy", BUSY_LOOP, "memory: 32", "cpu: 512");

        assertThat(measureUsedCores("busy")[0]).isStrictlyBetween(0.45, 0.52);
    }

    /** Checks the exit code, because not every containerd version reports the reason OOMKilled. */
    @Test
    void containerIsKilledAboveMemory() {
        applyService("hard-limit", "exec " + ALLOCATE_64_MIB, "memory: 32", "");

        await("the container is killed")
                .until(() -> node.listPods("hard-limit")
                                .getFirst()
                                .getStatus()
                                .getContainerStatuses()
                                .getFirst()
                                .getLastState()
                                .getTerminated()
                                .getExitCode()
                        == SIGKILL_EXIT_CODE);
    }

    @Test
    void containerMayExceedMemoryReservation() {
        applyService(
                "soft-limit",
                ALLOCATE_64_MIB + " && echo allocated; " + SLEEP,
                "memoryReservation: 32, memory: 128",
                "");

        awaitLogLine("soft-limit", "allocated");
    }

    private static void applyService(String name, String command, String containerFields, String taskFields) {
        node.getKubectl().apply("""
                apiVersion: ecslike.io/v1alpha1
                kind: EcsLikeService
                metadata: {name: %s}
                spec:
                  taskDefinition:
                    %s
                    containerDefinitions:
                      - {name: app, image: "%s", command: [sh, -c, "echo started; %s"], stopTimeout: 1, %s}
                """.formatted(name, taskFields, RealNode.BUSYBOX_IMAGE, command, containerFields));
    }

    private static void awaitLogLine(String serviceName, String expectedLine) {
        await(serviceName + " logs " + expectedLine)
                .untilAsserted(() -> assertThat(node.getKubectl()
                                .run("logs", "--selector=ecslike.io/service=" + serviceName)
                                .lines())
                        .contains(expectedLine));
    }

    /** Returns the average number of cores that each service's task uses during one window. */
    private static double[] measureUsedCores(String... serviceNames) {
        String counterFiles =
                Stream.of(serviceNames).map(CpuAndMemoryIT::awaitCpuCounterFile).collect(joining(" "));
        // One shell takes both samples, so that starting processes on the node adds no load during the window.
        String script = "for delay in 1 %d; do sleep $delay; echo $(cat /proc/uptime %s); done"
                .formatted(WINDOW_SECONDS, counterFiles);
        double backgroundCores = 0;
        for (int windowIndex = 0; windowIndex < MAX_WINDOW_COUNT; windowIndex++) {
            List<CpuSample> samples = node.runOnNode("sh", "-c", script)
                    .lines()
                    .map(CpuSample::parse)
                    .toList();
            CpuSample start = samples.getFirst();
            CpuSample end = samples.getLast();
            double elapsedSeconds = end.uptimeSeconds() - start.uptimeSeconds();
            double[] usedCores = IntStream.range(0, serviceNames.length)
                    .mapToDouble(index ->
                            (end.usageNanos().get(index) - start.usageNanos().get(index)) / 1e9 / elapsedSeconds)
                    .toArray();
            double idleCores = (end.idleSeconds() - start.idleSeconds()) / elapsedSeconds;
            backgroundCores = CORE_COUNT - idleCores - Arrays.stream(usedCores).sum();
            System.out.printf(
                    Locale.ROOT,
                    "cores used by %s: %s; by other processes: %.3f%n",
                    List.of(serviceNames),
                    Arrays.stream(usedCores)
                            .mapToObj(cores -> String.format(Locale.ROOT, "%.3f", cores))
                            .toList(),
                    backgroundCores);
            if (backgroundCores <= MAX_BACKGROUND_CORES) return usedCores;
        }
        throw new AssertionError("other processes used more than %.2f cores in all %d windows (%.2f in the last)"
                .formatted(MAX_BACKGROUND_CORES, MAX_WINDOW_COUNT, backgroundCores));
    }

    /** Waits until the service's task has started, and returns the path of its pod cgroup's {@code cpuacct.usage}. */
    private static String awaitCpuCounterFile(String serviceName) {
        awaitLogLine(serviceName, "started");
        String podUid = node.listPods(serviceName).getFirst().getMetadata().getUid();
        return node.runOnNode("find", "/sys/fs/cgroup/cpuacct", "-name", "pod" + podUid)
                        .strip() + "/cpuacct.usage";
    }

    /** The two fields of {@code /proc/uptime}, and the {@code cpuacct.usage} of each pod. */
    private record CpuSample(double uptimeSeconds, double idleSeconds, List<Double> usageNanos) {
        static CpuSample parse(String line) {
            List<Double> fields =
                    Stream.of(line.split(" ")).map(Double::valueOf).toList();
            return new CpuSample(fields.get(0), fields.get(1), fields.subList(2, fields.size()));
        }
    }
}

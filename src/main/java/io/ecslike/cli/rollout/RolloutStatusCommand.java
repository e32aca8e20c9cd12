package io.ecslike.cli.rollout;

import io.ecslike.api.Condition;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.ServiceStatus;
import io.ecslike.cli.command.ClusterOptions;
import io.ecslike.cli.command.ServiceNameParameter;
import io.ecslike.cli.command.Subcommand;
import io.ecslike.cli.snapshot.ReadinessSummary;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.cli.terminal.Terminal;
import io.ecslike.cli.terminal.Terminal.Style;
import io.ecslike.documents.InputException;
import io.ecslike.model.PodInfo;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "status", description = "Wait until a service's current spec is Ready. Exits 1 if it stalls.")
final class RolloutStatusCommand extends Subcommand {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(500);

    /** Added to progressDeadlineSeconds so that the operator, which knows the cause, reports the stall first. */
    private static final Duration DEADLINE_GRACE_PERIOD = Duration.ofSeconds(5);

    @Mixin
    private ServiceNameParameter nameParameter = new ServiceNameParameter();

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            description =
                    "Maximum wait time, such as 90s or 10m. By default there is no timeout, but a stall ends the wait.")
    private String timeout = "0";

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Override
    protected int runCommand(Terminal terminal) throws InterruptedException {
        String serviceName = nameParameter.getName();
        Duration timeoutDuration = parseTimeout();
        var resource = cluster.getClient()
                .resources(EcsLikeService.class)
                .inNamespace(cluster.getNamespace())
                .withName(serviceName);
        String key = PodInfo.buildKey(cluster.getNamespace(), serviceName);
        Instant startedAt = Instant.now();
        Instant lastProgressAt = startedAt;
        String lastMessage = "";
        String lastError = "";
        List<Object> lastProgressState = List.of();
        for (EcsLikeService service = resource.get(); service != null; service = resource.get()) {
            String error = ReadinessSummary.findReconcileError(service).orElse("");
            if (!error.isEmpty() && !error.equals(lastError)) terminal.printWarning(key + ": " + error);
            lastError = error;

            ReadinessSummary readiness = ReadinessSummary.of(service);
            Condition stalledCondition = readiness.stalledCondition();
            if (stalledCondition != null) {
                return reportFailure(
                        terminal,
                        key + " has stalled (" + stalledCondition.reason() + "): " + stalledCondition.message());
            }
            if (readiness.ready()) {
                terminal.printLine(Style.GREEN.of(key + " is rolled out."), " ", readiness.message());
                return ExitCode.OK;
            }
            String statusMessage = readiness.message();
            if (!statusMessage.equals(lastMessage)) terminal.printLine("Waiting for ", key, ": ", statusMessage);
            lastMessage = statusMessage;

            Instant now = Instant.now();
            if (!lastProgressState.equals(getProgressState(service))) lastProgressAt = now;
            lastProgressState = getProgressState(service);
            if (!timeoutDuration.isZero() && !now.isBefore(startedAt.plus(timeoutDuration))) {
                return reportFailure(terminal, key + " is not rolled out after " + timeout + ". " + statusMessage);
            }
            // The Stalled condition is never set while a service only scales, or when no operator is running.
            if (now.isAfter(
                    lastProgressAt.plus(service.getSpec().progressDeadline()).plus(DEADLINE_GRACE_PERIOD))) {
                return reportFailure(
                        terminal, key + " has made no progress within its progressDeadlineSeconds. " + statusMessage);
            }
            Thread.sleep(POLL_INTERVAL.toMillis());
        }
        if (lastMessage.isEmpty()) throw RolloutCommand.createNotFoundException(cluster.getNamespace(), serviceName);
        return reportFailure(terminal, key + " was deleted");
    }

    private Duration parseTimeout() {
        if (timeout.equals("0")) return Duration.ZERO;
        if (timeout.isEmpty() || !timeout.matches("(\\d{1,6}h)?(\\d{1,6}m)?(\\d{1,9}s)?")) {
            throw new InputException("--timeout: \"" + timeout + "\" is not a duration such as 90s, 10m or 1h30m");
        }
        return Duration.parse("PT" + timeout);
    }

    private static List<Object> getProgressState(EcsLikeService service) {
        ServiceStatus status = service.getStatus();
        if (status == null) return List.of();
        return List.of(
                status.observedGeneration(),
                status.healthyCount(),
                status.rollout() == null ? "" : status.rollout().progressAt());
    }

    private static int reportFailure(Terminal terminal, String message) {
        terminal.printError(message);
        return ExitCode.UNSATISFIED;
    }
}

package io.ecslike.sandbox;

import com.google.common.collect.Lists;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Runs the real kubectl against the sandbox in {@code kubeconfig}. */
public record Kubectl(Path kubeconfig) {
    /** Runs a command and returns its stdout. Fails if the exit code is not 0. */
    public String run(String... arguments) {
        return tryRun(arguments).assertSuccess();
    }

    public ProcessResult tryRun(String... arguments) {
        return tryRunWithInput("", arguments);
    }

    public ProcessResult tryRunWithInput(String input, String... arguments) {
        return ProcessResult.runCommand(createCommand(Lists.asList("kubectl", arguments)), input);
    }

    public void apply(String yaml) {
        tryApply(yaml).assertSuccess();
    }

    public ProcessResult tryApply(String yaml) {
        // Some versions of kubectl parse any input that starts with a brace as JSON.
        return tryRunWithInput("---\n" + yaml, "apply", "-f", "-");
    }

    /** Uses the same 90 s timeout as {@link AwaitilityDefaults}. */
    public void waitFor(String condition, String... resources) {
        run(Stream.concat(Stream.of("wait", "--timeout=90s", "--for=" + condition), Stream.of(resources))
                .toArray(String[]::new));
    }

    /** Returns once the node is drained. kubectl retries a denied eviction every 5 s. */
    public void drain(String nodeName) {
        run("drain", nodeName, "--ignore-daemonsets", "--delete-emptydir-data", "--timeout=120s");
    }

    /** Polls, because {@code kubectl wait} fails immediately on a CRD whose conditions are still null. */
    void installCrds() {
        String crdDirectory = Path.of("crds").toAbsolutePath().toString();
        run("apply", "--server-side", "-f", crdDirectory);
        AwaitilityDefaults.await("the custom resources are served")
                .until(() -> Stream.of("ecslikeservices", "placementpolicies", "spotmarkets")
                        .allMatch(plural -> tryRun("get", plural).exitCode() == 0));
    }

    /** Creates a command that uses this kubeconfig, with no credentials for any other cluster or AWS account. */
    ProcessBuilder createCommand(List<String> arguments) {
        var processBuilder = new ProcessBuilder(arguments);
        Map<String, String> environment = processBuilder.environment();
        environment.keySet().removeIf(name -> name.matches("(?i)(KUBE|HELM_|AWS_|ETCD_|ECSLIKE_).*|.*_PROXY"));
        environment.put("KUBECONFIG", kubeconfig.toString());
        environment.put(
                "KUBECACHEDIR", kubeconfig.resolveSibling("kubectl-cache").toString());
        environment.put("KUBERC", "off");
        environment.put("ECSLIKE_NO_BUILD", "1");
        environment.putAll(Sandbox.DUMMY_AWS_ENVIRONMENT);
        return processBuilder;
    }
}

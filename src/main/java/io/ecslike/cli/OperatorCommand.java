package io.ecslike.cli;

import io.ecslike.operator.runtime.OperatorApp;
import io.quarkus.runtime.Quarkus;
import picocli.CommandLine.Command;

/** The only command that starts Quarkus, and therefore the only one that opens a port. */
@Command(
        name = "operator",
        description =
                "Run the operator against KUBECONFIG, or in the cluster. Health and metrics are on QUARKUS_HTTP_PORT.")
final class OperatorCommand implements Runnable {
    @Override
    public void run() {
        Quarkus.run(OperatorApp.class);
    }
}

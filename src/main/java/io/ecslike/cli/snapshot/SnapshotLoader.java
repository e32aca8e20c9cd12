package io.ecslike.cli.snapshot;

import io.ecslike.cli.command.ClusterOptions;
import io.ecslike.cli.command.FileOptions;
import io.ecslike.cli.terminal.Terminal;
import io.ecslike.documents.InputException;

/**
 * Loads a command's snapshot: from the files if they contain nodes, otherwise from the live cluster.
 *
 * @param namespace the namespace in which service names are resolved
 */
public record SnapshotLoader(ClusterSnapshot snapshot, String namespace) {
    public static SnapshotLoader loadSnapshot(FileOptions files, ClusterOptions cluster, Terminal terminal) {
        ManifestLoader manifests = new ManifestLoader();
        if (files.hasPaths()) files.resolveInputFiles(terminal).forEachDocument(manifests);
        if (!manifests.getSkippedKinds().isEmpty()) {
            terminal.printToStderr("Skipped kinds: ", String.join(", ", manifests.getSkippedKinds()));
        }
        manifests.getWarnings().forEach(terminal::printWarning);
        if (manifests.hasNodes()) {
            return new SnapshotLoader(
                    ClusterSnapshot.fromFiles(manifests, cluster.getOfflineNamespace()), cluster.getOfflineNamespace());
        }
        if (files.hasPaths() && manifests.isEmpty()) {
            throw new InputException("the files contain no service, policy, market or node");
        }
        terminal.showProgress("Reading the cluster");
        ClusterReader clusterReader = new ClusterReader(cluster.getClient(), terminal::printWarning);
        return new SnapshotLoader(
                ClusterSnapshot.fromCluster(clusterReader, manifests, cluster.getNamespace()), cluster.getNamespace());
    }
}

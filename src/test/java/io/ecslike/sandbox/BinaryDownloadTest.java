package io.ecslike.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.hash.Hashing;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Tests {@code scripts/lib/programs.sh} without conda, against a loopback server with the upstream URL layouts. */
@EnabledOnOs(value = OS.LINUX, architectures = "amd64")
class BinaryDownloadTest {
    private static final String KUBECTL_PATH = "/k8s/v1.34.3/bin/linux/amd64/kubectl";

    private final Map<String, byte[]> contentByPath = new ConcurrentHashMap<>();
    private HttpServer releaseServer;

    @TempDir
    Path directory;

    @BeforeEach
    void startReleaseServer() throws IOException {
        contentByPath.put(KUBECTL_PATH, "#!/bin/sh\necho I am kubectl\n".getBytes(UTF_8));
        contentByPath.put(
                KUBECTL_PATH + ".sha256",
                computeSha256(contentByPath.get(KUBECTL_PATH)).getBytes(UTF_8));
        publishArchive("etcd", "/etcd/v3.6.5/", "etcd-v3.6.5-linux-amd64.tar.gz", "SHA256SUMS");
        publishArchive(
                "helm", "/helm/", "helm-v3.19.0-linux-amd64.tar.gz", "helm-v3.19.0-linux-amd64.tar.gz.sha256sum");
        releaseServer = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        releaseServer.createContext("/", exchange -> {
            try (exchange) {
                byte[] body = contentByPath.get(exchange.getRequestURI().getPath());
                exchange.sendResponseHeaders(body == null ? 404 : 200, 0);
                if (body != null) exchange.getResponseBody().write(body);
            }
        });
        releaseServer.start();
        Files.createDirectory(directory.resolve("path"));
        runShell(
                "for tool in awk chmod curl cut gzip mkdir mktemp mv rm sed sha256sum tar tr uname; do cp $(command -v $tool) path/; done");
    }

    @AfterEach
    void stopReleaseServer() {
        releaseServer.stop(0);
    }

    @Test
    void downloadsOnceAndThenUsesCache() {
        String script = "need_programs kubectl etcd helm; kubectl; etcd; helm";
        assertThat(runWithProgramsLibrary(script).assertSuccess()).isEqualTo("I am kubectl\nI am etcd\nI am helm\n");

        contentByPath.clear();

        assertThat(runWithProgramsLibrary(script))
                .isEqualTo(new ProcessResult(0, "I am kubectl\nI am etcd\nI am helm\n", ""));
    }

    @Test
    void prefersBinaryOnPath() {
        runShell("printf '#!/bin/sh\\necho mine' >path/kubectl; chmod +x path/kubectl");

        assertThat(runWithProgramsLibrary("need_programs kubectl; kubectl"))
                .isEqualTo(new ProcessResult(0, "mine\n", ""));
    }

    @Test
    void discardsDownloadWithChecksumMismatch() {
        contentByPath.put(KUBECTL_PATH, "#!/bin/sh\necho I am kub".getBytes(UTF_8));

        ProcessResult result = runWithProgramsLibrary("need_programs kubectl");

        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.stderr()).contains("does not match its checksum", "could not fetch kubectl");
        assertThat(runShell("find cache -type f")).isEmpty();
    }

    @Test
    void rejectsReleaseWithoutChecksum() {
        contentByPath.remove(KUBECTL_PATH + ".sha256");

        assertThat(runWithProgramsLibrary("need_programs kubectl").stderr()).contains("could not fetch kubectl");
        assertThat(runShell("find cache -type f")).isEmpty();
    }

    private void publishArchive(String program, String urlDirectory, String archiveName, String checksumFileName)
            throws IOException {
        runShell("mkdir -p $1-dir; printf '#!/bin/sh\\necho I am $1' >$1-dir/$1; tar -czf $1.tgz $1-dir"
                .replace("$1", program));
        byte[] content = Files.readAllBytes(directory.resolve(program + ".tgz"));
        contentByPath.put(urlDirectory + archiveName, content);
        contentByPath.put(
                urlDirectory + checksumFileName,
                ("0000  other.zip\n" + computeSha256(content) + "  " + archiveName + "\n").getBytes(UTF_8));
    }

    private static String computeSha256(byte[] content) {
        return Hashing.sha256().hashBytes(content).toString();
    }

    private String runShell(String script) {
        return ProcessResult.runCommand(new ProcessBuilder("sh", "-ec", script).directory(directory.toFile()), "")
                .assertSuccess();
    }

    private ProcessResult runWithProgramsLibrary(String script) {
        String url = "http://127.0.0.1:" + releaseServer.getAddress().getPort();
        var bash = new ProcessBuilder("bash", "-euo", "pipefail", "-c", ". scripts/lib/programs.sh; " + script);
        bash.environment().clear();
        bash.environment()
                .putAll(Map.of(
                        "PATH", directory.resolve("path").toString(),
                        "ECSLIKE_CACHE", directory.resolve("cache").toString(),
                        "ECSLIKE_KUBERNETES_RELEASES", url + "/k8s",
                        "ECSLIKE_ETCD_RELEASES", url + "/etcd",
                        "ECSLIKE_HELM_RELEASES", url + "/helm"));
        return ProcessResult.runCommand(bash, "");
    }
}

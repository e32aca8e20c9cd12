package io.ecslike.cli.map;

import static io.ecslike.sandbox.SimulatedNode.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.cli.ClusterDumpBuilder;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.sandbox.ProcessResult;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Loads the page in Chromium and checks the DOM after its script has run. */
class MapPageIT {
    private static final String MARKUP = "\"'></title></script></pre><img src=x onerror=alert(1)>%s";

    @TempDir
    Path tempDirectory;

    @Test
    void namesAndLabelsAreHtmlEscaped() {
        ClusterDumpBuilder dump = new ClusterDumpBuilder()
                .node(node("n1").zone(MARKUP).instanceType(MARKUP).label(MARKUP, MARKUP))
                .node(node(MARKUP))
                .tasks("web", "n1");

        String page = loadPage(dump, "node=n1");

        // Chromium may serialize angle brackets in attribute values unescaped.
        assertThat(page.replaceAll("=\"[^\"]*\"", "")).doesNotContain("<img").containsOnlyOnce("</script>");
        assertThat(getElementText(page, "detail"))
                .startsWith("n1\n")
                .contains("&lt;img src=x onerror=alert(1)&gt;%s=", "default/web: 1 task");
    }

    @Test
    void filtersThousandNodesByServiceAndLabel() {
        ClusterDumpBuilder dump = ClusterDumpBuilder.withNodesPerZone(400, 300, 300)
                .tasks("web", "a1", "b1", "b2", "b2")
                .tasks("db", "b3");

        String page = loadPage(dump, "service=default%2Fweb&find=zone%3Dus-east-1b");

        assertThat(getElementText(page, "found")).isEqualTo("2 of 1000 nodes");
        assertThat(Pattern.compile("class=\"node faded\"")
                        .matcher(page)
                        .results()
                        .count())
                .isEqualTo(998);
        assertThat(page).doesNotContain(" src=", " href=", "url(", "@import");
    }

    private String loadPage(ClusterDumpBuilder dump, String urlFragment) {
        Path page = tempDirectory.resolve("map.html");
        assertThat(dump.runCli("map", "--html", page.toString()).exitCode()).isEqualTo(ExitCode.OK);
        ProcessResult.assumeInstalled("chromium");
        return ProcessResult.runCommand(
                        new ProcessBuilder(
                                "chromium",
                                "--headless",
                                "--no-sandbox",
                                "--disable-gpu",
                                "--disable-background-networking",
                                "--host-resolver-rules=MAP * ~NOTFOUND",
                                "--user-data-dir=" + tempDirectory.resolve("profile"),
                                "--dump-dom",
                                page.toUri() + "#" + urlFragment),
                        "")
                .assertSuccess();
    }

    private static String getElementText(String page, String id) {
        return Pattern.compile("id=\"" + id + "\"[^>]*>([^<]*)<")
                .matcher(page)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }
}

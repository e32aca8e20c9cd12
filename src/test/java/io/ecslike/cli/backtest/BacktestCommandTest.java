package io.ecslike.cli.backtest;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.cli.CliResult;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.documents.DocumentReader;
import io.ecslike.documents.OutputFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BacktestCommandTest {
    private static final String TYPES =
            "[{name: small, maxPrice: 1.00}, {name: big, selectionFactor: 0.5, maxPrice: 2.00}]";

    /** Newest first, as EC2 returns them. */
    private static final List<String> ROWS = List.of(
            buildRow(8, "small", "0.24"),
            buildRow(6, "big", "0.36"),
            buildRow(5, "small", "0.24"),
            buildRow(4, "big", "2.40"),
            buildRow(3, "small", "0.01").replace("Linux/UNIX", "Windows"),
            buildRow(2, "small", "1.20"),
            buildRow(1, "unlisted", "0.01"),
            buildRow(0, "big", "1.44"),
            buildRow(0, "small", "0.60"));

    private static final String HISTORY = buildPage(ROWS);

    private final Path tempDirectory;

    BacktestCommandTest(@TempDir Path tempDirectory) {
        this.tempDirectory = tempDirectory;
    }

    private static String buildRow(int hour, String type, String price) {
        return "{\"AvailabilityZone\": \"a\", \"InstanceType\": \"" + type
                + "\", \"ProductDescription\": \"Linux/UNIX\", \"SpotPrice\": \"" + price
                + "\", \"Timestamp\": \"2026-06-18T0" + hour + ":00:00+00:00\"}";
    }

    private static String buildPage(List<String> rows) {
        return "{\"SpotPriceHistory\": [\n" + String.join(",\n", rows) + "\n], \"NextToken\": \"\"}\n";
    }

    private static String buildServiceManifest(String spec) {
        return """
                apiVersion: ecslike.io/v1alpha1
                kind: EcsLikeService
                metadata: {name: web}
                spec:
                  taskDefinition: {containerDefinitions: [{name: app, image: 'app:1', memory: 512}]}
                """ + spec.indent(2);
    }

    private CliResult runBacktest(String resources, byte[] history, String... options) throws IOException {
        Path file = Files.writeString(tempDirectory.resolve("web.yaml"), resources);
        return CliResult.withInput(
                history,
                Stream.concat(Stream.of("backtest", "-f", file.toString(), "--history", "-"), Stream.of(options))
                        .toArray(String[]::new));
    }

    private CliResult runBacktest(String history, String... options) throws IOException {
        return runBacktest(
                buildServiceManifest("spot: {instanceTypes: " + TYPES + "}"), history.getBytes(UTF_8), options);
    }

    private static List<String> formatScenarios(CliResult result) {
        assertThat(result.exitCode()).as(result.err()).isZero();
        return result.parseDocuments()
                .getFirst()
                .path("outcomes")
                .valueStream()
                .map(scenario -> String.format(
                        Locale.ROOT,
                        "%s: %.2f, %.1f h stalled, %d switches",
                        scenario.path("name").asText(),
                        scenario.path("cost").asDouble(),
                        scenario.path("stalledHours").asDouble(),
                        scenario.path("switches").asInt()))
                .toList();
    }

    /**
     * Worked out from the rows.
     *
     * <pre>
     * 0:00-2:00  small at 0.60, as it is below 1.44 x 0.5          1.20
     * 2:00-2:05  small at 1.20, over its maximum for 5 minutes  0.10
     * 2:05-4:00  big at 1.44                                    2.76
     * 4:00-5:00  big at 2.40, with no other acceptable pool                2.40
     * 5:00-8:00  small at 0.24                                  0.72, in all 7.18
     * Rebalancing moves to big at 6:00, as 0.36 x 0.5 is significantly lower: 2 x 0.12 more.
     * small alone: 2 x 0.60 + 3 x 1.20 + 3 x 0.24.  big alone: 4 x 1.44 + 2 x 2.40 + 2 x 0.36.
     * </pre>
     */
    @Test
    void costsMatchManualCalculation() throws IOException {
        assertThat(formatScenarios(runBacktest(HISTORY, "-o", "json")))
                .containsExactly(
                        "as written: 7.18, 1.0 h stalled, 2 switches",
                        "with strategyRebalancing: 7.42, 1.0 h stalled, 3 switches",
                        "small alone: 5.52, 3.0 h stalled, 0 switches",
                        "big alone: 11.28, 2.0 h stalled, 0 switches");
    }

    @Test
    void inheritsSpotSettingsAndMinTaskAgeFromPolicy() throws IOException {
        String policy = """
                ---
                apiVersion: ecslike.io/v1alpha1
                kind: PlacementPolicy
                metadata: {name: cluster}
                spec: {moves: {minTaskAgeSeconds: 0}, defaults: {spot: {instanceTypes: %s}}}
                """.formatted(TYPES);
        // The task moves from small at 2:00, so it pays 1.44 instead of 1.20 for five minutes.
        assertThat(formatScenarios(
                        runBacktest(buildServiceManifest("") + policy, HISTORY.getBytes(UTF_8), "-o", "json")))
                .startsWith("as written: 7.20, 1.0 h stalled, 2 switches");
    }

    @Test
    void chartShowsPricesTypesAndStalls() throws IOException {
        assertThat(runBacktest(HISTORY).out().lines().map(line -> line.replaceAll(" {2,}", "|")))
                .containsSubsequence(
                        "as written|7.1800|0.8975|0.5750|1.00|2",
                        "|type|" + "b".repeat(16) + "a".repeat(22) + "b".repeat(22),
                        "|stalled|" + "!".repeat(8),
                        "big alone|" + "▆".repeat(30) + "█".repeat(15) + "▂".repeat(15),
                        "a = big");
    }

    @Test
    void parsesHistoryFormatVariants() throws IOException {
        String expectedOutput = runBacktest(HISTORY).out();
        for (String variant : List.of(
                "\uFEFF" + HISTORY.replace("\n", "\r\n"),
                buildPage(ROWS.reversed()),
                buildPage(ROWS.subList(0, 5)) + buildPage(ROWS.subList(3, ROWS.size())),
                "[" + String.join(",", ROWS) + "]",
                HISTORY.replaceAll("\"(\\d\\.\\d+)\"", "$1").replace("+00:00", ".000Z"),
                HISTORY.replace("Linux/UNIX", "Linux/UNIX (Amazon VPC)"),
                HISTORY.replace("+00:00", "+0000").replace("18T", "18 "),
                OutputFormat.YAML.serialize(DocumentReader.parseDocuments("history", HISTORY)
                        .getFirst()
                        .getJson()),
                HISTORY.replaceAll(".*Windows.*\n", "").replace("\"Linux/UNIX\"", "null"))) {
            assertThat(runBacktest(variant).out()).as(variant).isNotEmpty().isEqualTo(expectedOutput);
        }
        assertThat(runBacktest(buildServiceManifest("spot: {instanceTypes: " + TYPES + "}"), HISTORY.getBytes(UTF_16))
                        .out())
                .isEqualTo(expectedOutput);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            "2.40"             | "0"          | <stdin>:5: SpotPrice: must be a number above 0
            "2.40"             | null         | <stdin>:5: SpotPrice: is missing
            T04:00:00+00:00    | ' 4 am'      | <stdin>:5: Timestamp: must be a timestamp
            "2.40"             | 2,40         | <stdin>:5: not valid JSON
            "Linux/UNIX"       | null         | <stdin>:2: ProductDescription: is missing, and other rows
            {"SpotPriceHistory | // {"SpotPri | <stdin>:1: not valid JSON
            SpotPriceHistory   | Reservations | has no SpotPriceHistory list
            Linux/UNIX         | SUSE Linux   | no row for small or big
            """)
    void invalidHistoryReportsLocationAndError(String original, String replacement, String expectedMessage)
            throws IOException {
        CliResult result = runBacktest(HISTORY.replace(original, replacement));
        assertThat(result.exitCode()).isEqualTo(ExitCode.INVALID_INPUT);
        assertThat(result.err()).contains(expectedMessage);
    }

    @Test
    void requiresInstanceTypesAndWarnsAboutUnpricedTypes() throws IOException {
        assertThat(runBacktest(buildServiceManifest(""), HISTORY.getBytes(UTF_8))
                        .err())
                .contains("spec.spot.instanceTypes");
        CliResult result = runBacktest(HISTORY.replace("big", "other"), "-o", "json");
        assertThat(result.err()).contains("no row for big");
        assertThat(formatScenarios(result)).contains("big alone: 0.00, 8.0 h stalled, 0 switches");
    }

    @ParameterizedTest
    @CsvSource({
        "us-east-1-m5.large-2021.json, m5.large, 0.0367, 0.0437",
        "ap-northeast-2-one-page-2017.json, m4.large, 0.01, 0.05"
    })
    @EnabledIfSystemProperty(named = "ecslike.data", matches = ".+")
    void replaysRealHistories(String file, String type, double minPrice, double maxPrice) throws IOException {
        byte[] history = Files.readAllBytes(Path.of(System.getProperty("ecslike.data"), "spot-prices", file));
        CliResult result = runBacktest(
                buildServiceManifest("spot: {instanceTypes: [{name: " + type + "}]}"), history, "-o", "json");
        assertThat(result.parseDocuments()
                        .getFirst()
                        .at("/outcomes/0/averagePrice")
                        .asDouble())
                .isBetween(minPrice, maxPrice);
    }
}

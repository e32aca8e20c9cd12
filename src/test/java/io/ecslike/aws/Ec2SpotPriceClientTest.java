package io.ecslike.aws;

import static io.ecslike.aws.Ec2Stub.createErrorResponse;
import static io.ecslike.aws.Ec2Stub.createPage;
import static io.ecslike.aws.Ec2Stub.createPriceRow;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ecslike.spot.SpotPool;
import io.ecslike.spot.SpotPrices.Quote;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class Ec2SpotPriceClientTest {
    private static final String OLDER_TIMESTAMP = "2026-06-17T00:00:00Z";
    private static final String NEWER_TIMESTAMP = "2026-06-18T00:00:00Z";
    private static final String NOW = "2026-06-18T12:00:00Z";

    @AutoClose
    private final Ec2Stub ec2 = new Ec2Stub();

    Ec2SpotPriceClientTest() throws IOException {}

    private Map<SpotPool, Quote> fetchQuotes(String... instanceTypes) throws IOException {
        return ec2.createClient()
                .fetchPrices("us-east-1", Set.of(instanceTypes), Instant.parse(NOW))
                .quotes();
    }

    private static Quote createQuote(String price, String since) {
        return new Quote(new BigDecimal(price), Instant.parse(since));
    }

    @Test
    void mergesPagesByPoolAndKeepsTheLatestRow() throws IOException {
        ec2.setResponses(
                createPage(
                        "second",
                        createPriceRow("m5.large", "a", "0.05", NEWER_TIMESTAMP),
                        createPriceRow("m5.large", "b", "0.09", OLDER_TIMESTAMP)),
                createPage("third"),
                createPage(
                        "",
                        createPriceRow("m5.large", "b", "0.03", NEWER_TIMESTAMP),
                        createPriceRow("m5.large", "a", "0.01", OLDER_TIMESTAMP)));

        assertThat(fetchQuotes("m5.large", "c5.large"))
                .isEqualTo(Map.of(
                        new SpotPool("m5.large", "a"),
                        createQuote("0.05", NEWER_TIMESTAMP),
                        new SpotPool("m5.large", "b"),
                        createQuote("0.03", NEWER_TIMESTAMP)));
        assertThat(ec2.getRequests())
                .hasSize(3)
                .allSatisfy(request -> assertThat(request)
                        .contains(
                                "StartTime=" + NOW,
                                "Name=instance-type",
                                "Value.1=c5.large",
                                "Value.2=m5.large",
                                "=Linux/UNIX"));
        assertThat(ec2.getRequests().get(2)).contains("NextToken=third");
    }

    @Test
    void ignoresInvalidRowsAndAcceptsUnknownInstanceTypes() throws IOException {
        ec2.setResponses(createPage(
                "",
                createPriceRow("m5.large", "a", "0.000000", NEWER_TIMESTAMP),
                createPriceRow("m5.large", "b", "", NEWER_TIMESTAMP),
                createPriceRow("m5.large", "c", "1e999999999", NEWER_TIMESTAMP),
                createPriceRow("m5.large", "d", "0.2", NEWER_TIMESTAMP).replace("Linux/UNIX", "Windows"),
                createPriceRow("z99.huge", "a", "1.5", NEWER_TIMESTAMP)));

        assertThat(fetchQuotes("")).containsOnlyKeys(new SpotPool("z99.huge", "a"));
        assertThat(ec2.getRequests().getFirst()).doesNotContain("Filter");
    }

    @Test
    void retriesWhenThrottled() throws IOException {
        ec2.setResponses(
                createErrorResponse(503, "RequestLimitExceeded"),
                createPage("", createPriceRow("m5.large", "a", "0.05", NEWER_TIMESTAMP)));
        assertThat(fetchQuotes("m5.large")).hasSize(1);
    }

    @Test
    void pageErrorFailsEntireFetch() {
        ec2.setResponses(
                createPage("second", createPriceRow("m5.large", "a", "0.05", NEWER_TIMESTAMP)),
                createErrorResponse(403, "UnauthorizedOperation"));
        assertThatThrownBy(() -> fetchQuotes("m5.large"))
                .isInstanceOf(IOException.class)
                .hasMessage("EC2 returned HTTP 403 UnauthorizedOperation: No");
    }

    @Test
    void nonEc2ResponseThrowsInsteadOfReturningNoPrices() {
        for (String body : List.of("<html><body>Sign in</body></html>", "{}")) {
            ec2.setResponses(new Ec2Stub.StubResponse(200, body));
            assertThatThrownBy(() -> fetchQuotes("m5.large")).as(body).isInstanceOf(IOException.class);
        }
    }

    @Test
    void failsWhenPageLimitIsExceeded() {
        ec2.setResponses(createPage("again"));
        assertThatThrownBy(() -> fetchQuotes("m5.large")).hasMessageContaining("pagination exceeded the limit");
    }

    @Test
    void listsInstanceTypesFromSdk() {
        assertThat(InstanceTypes.getKnownTypes())
                .contains("t2.micro", "m7i.large", "d2.8xlarge")
                .doesNotContain("null");
    }
}

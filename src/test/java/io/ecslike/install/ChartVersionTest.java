package io.ecslike.install;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.xml.sax.InputSource;

class ChartVersionTest {
    /** The image is tagged with the project version, and the chart's default tag is its appVersion. */
    @Test
    void appVersionEqualsProjectVersion() throws IOException, XPathExpressionException {
        String projectVersion = XPathFactory.newInstance()
                .newXPath()
                .evaluate("/*/*[local-name()='version']", new InputSource("pom.xml"));
        JsonNode chart = new YAMLMapper().readTree(Files.readString(Path.of("helm/ecslike/Chart.yaml")));

        assertThat(chart.path("appVersion").asText()).isNotEmpty().isEqualTo(projectVersion);
    }
}

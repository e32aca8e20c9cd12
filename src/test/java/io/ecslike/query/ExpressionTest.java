package io.ecslike.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.ecslike.model.NodeProperties;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExpressionTest {
    private static final ContainerInstance NODE = ContainerInstanceFixtures.of(
            Map.of(
                    NodeProperties.INSTANCE_TYPE_LABEL,
                    "t2.micro",
                    NodeProperties.ZONE_LABEL,
                    "us-east-1a",
                    "kubernetes.io/os",
                    "linux",
                    "kubernetes.io/arch",
                    "amd64",
                    "eks.amazonaws.com/capacityType",
                    "SPOT",
                    "stack",
                    "prod",
                    "example.com/stack",
                    "test",
                    "cores",
                    "10",
                    "blank",
                    ""),
            "service:web",
            "service:db");

    @ParameterizedTest(name = "[{0}]")
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            attribute:stack == prod                                   ; true
            attribute:stack==prod                                     ; true
            attribute:stack EQUALS 'prod'                             ; true
            attribute:stack == "prod"                                 ; true
            attribute:stack == Prod                                   ; false
            attribute:Stack == prod                                   ; false
            attribute:stack != prod                                   ; false
            attribute:stack not_equals test                           ; true
            attribute:stack exists                                    ; true
            attribute:stack!exists                                    ; false
            attribute:stack in [test,prod]                            ; true
            attribute:stack !in ['test', "prod"]                      ; false
            attribute:stack not_in [test]                             ; true
            attribute:blank exists                                    ; true
            attribute:blank == ''                                     ; true
            attribute:example.com/stack == test                       ; true
            attribute:absent != x                                     ; false
            attribute:absent !in [x]                                  ; false
            attribute:absent !~ x                                     ; false
            attribute:absent < 5                                      ; false
            attribute:absent not_exists                               ; true
            not(attribute:absent == x)                                ; true
            attribute:absent !exists or attribute:absent != x         ; true
            attribute:cores > 9                                       ; true
            attribute:cores greater_than 10                           ; false
            attribute:cores >= 10.0                                   ; true
            attribute:cores greater_than_equal 11                     ; false
            attribute:cores less_than 9a                              ; true
            attribute:cores <= 10                                     ; true
            attribute:cores less_than_equal 9                         ; false
            attribute:stack > dev                                     ; true
            attribute:ecs.instance-type =~ t2.*                       ; true
            attribute:ecs.instance-type matches t2                    ; false
            attribute:ecs.instance-type =~ t2*                        ; false
            attribute:ecs.instance-type =~ t2\\..*                    ; true
            (attribute:ecs.instance-type =~ (t[2,3]|m5).*)            ; true
            (attribute:ecs.instance-type =~ t2[.)]micro)              ; true
            attribute:ecs.instance-type=~m5.*||attribute:stack=~p.*   ; true
            attribute:ecs.instance-type !~ t2.*                       ; false
            attribute:ecs.instance-type not_matches 'm5.*'            ; true
            attribute:ecs.availability-zone == us-east-1a             ; true
            attribute:ecs.os-type == linux                            ; true
            attribute:ecs.os-family == LINUX                          ; true
            attribute:ecs.cpu-architecture =~ x86.*                   ; true
            attribute:ecs.cpu-architecture == amd64                   ; false
            attribute:ecs.ami-id != 'ami-fake'                        ; true
            attribute:ecs.subnet-id != subnet-1                       ; false
            attribute:ecslike.capacity-type == spot                   ; true
            task:group == service:db                                  ; true
            task:group != service:db                                  ; false
            task:group != service:cache                               ; true
            task:group !in [service:cache, service:web]               ; false
            task:group =~ service:w.*                                 ; true
            not(task:group == service:web)                            ; false
            ec2InstanceId in ['i-0abc', 'i-0def']                     ; true
            ec2InstanceId !~ i-0.*                                    ; false
            agentConnected == true                                    ; true
            agentConnected != true                                    ; false
            agentVersion > 1.9                                        ; true
            agentVersion == 1.34.2                                    ; true
            agentVersion <= 1.34                                      ; false
            registeredAt > 2026-06-18                                 ; true
            registeredAt == 2026-06-18T12:00:00                       ; true
            registeredAt == 2026-06-18T14:00:00+02:00                 ; true
            registeredAt < 2026-06-18T12:00:00Z                       ; false
            runningTasksCount==2                                      ; true
            runningTasksCount != 2                                    ; false
            runningTasksCount < 10                                    ; true
            attribute:stack exists or attribute:a exists and attribute:b exists   ; true
            (attribute:stack exists || attribute:a exists) && attribute:b exists  ; false
            NOT attribute:a exists AND attribute:b exists                         ; false
            !!attribute:stack exists                                              ; true
            """)
    void evaluatesExpression(String text, boolean expected) {
        assertThat(Expression.parse(text).matches(NODE, new AttributeResolver(Map.of())))
                .isEqualTo(expected);
    }

    @ParameterizedTest(name = "[{0}]")
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            ``                                     ; 1  ; expected a predicate
            attribute:a = b                        ; 13 ; write '=='
            attribute:a ~= b                       ; 13 ; write '=~'
            attribute:a not in [b]                 ; 13 ; '!in'
            attribute:a                            ; 12 ; expected an operator
            attribute: a exists                    ; 11 ; right after the colon
            ecs.instance-type == t2.micro          ; 1  ; write attribute:ecs.instance-type
            atribute:stack == prod                 ; 1  ; write attribute:stack
            not=(task:group == a)                  ; 4  ; expected a predicate
            attribute:a ==                         ; 15 ; expected a value
            attribute:a == ‘b’                     ; 16 ; plain quotes
            attribute:a == 'b                      ; 16 ; unterminated quote
            attribute:a == two words               ; 20 ; in quotes
            attribute:a == b & attribute:c exists  ; 18 ; expected 'and' or 'or'
            attribute:a == b and                   ; 21 ; expected a predicate
            attribute:a in []                      ; 17 ; empty
            attribute:a in (b, c)                  ; 16 ; square brackets
            attribute:a in [b c]                   ; 19 ; expected ','
            (attribute:a exists                    ; 20 ; '(' in column 1
            attribute:a exists)                    ; 19 ; unmatched ')'
            attribute:a =~ *.large                 ; 16 ; write .*.large
            attribute:a =~ (?!t2).*                ; 16 ; look-around
            attribute:a =~ (a)\\1                  ; 16 ; back-references
            attribute:a =~ '[a-z&&[^b]]'           ; 16 ; '&&'
            attribute:a =~ (?i)\\x{1c80}           ; 16 ; ASCII
            attribute:a =~ ((a{999}){999}){999}    ; 16 ; repetitions expanded
            attribute:a =~ a{600} or attribute:a =~ b{600} ; 41 ; repetitions expanded
            runningTasksCount == many              ; 22 ; an integer
            runningTasksCount =~ 1                 ; 19 ; use == != > >= < <=
            agentVersion > new                     ; 16 ; a version
            registeredAt > 18/06/2026              ; 16 ; a date
            """)
    void errorReportsColumnAndSuggestedFix(String text, int column, String expectedHint) {
        QueryException e = catchThrowableOfType(QueryException.class, () -> Expression.parse(text));
        assertThat(e).hasMessageStartingWith("column " + column + ", ").hasMessageContaining(expectedHint);
    }

    @Test
    void enforcesLengthAndNestingLimits() {
        String predicate = "attribute:a exists";
        assertThatCode(() -> Expression.parse("(".repeat(32) + predicate + ")".repeat(32)))
                .doesNotThrowAnyException();
        assertThatThrownBy(() -> Expression.parse("(".repeat(33) + predicate + ")".repeat(33)))
                .hasMessageContaining("depth of 32");
        assertThatThrownBy(() -> Expression.parse("!".repeat(1900) + predicate)).hasMessageContaining("depth of 32");
        assertThatCode(() -> Expression.parse(predicate + " ".repeat(2000 - predicate.length())))
                .doesNotThrowAnyException();
        assertThatThrownBy(() -> Expression.parse(predicate + " ".repeat(2000)))
                .hasMessageContaining("2000 characters");
    }

    @ParameterizedTest(name = "[{0}]")
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            attribute:ecs.availability-zone =~ us-east-1*  ; write us-east-1.*
            attribute:ecs.instance-type == t2.*            ; use =~
            attribute:ecs.instance-type == Inf1.xlarge     ; lower case
            attribute:ec2.instance-type == t2.micro        ; not built in
            attribute:ecs.cpu-architecture in [amd64]      ; x86_64
            attribute:ecslike.capacity-type == SPOT        ; spot or on-demand
            task:group == web                              ; service:NAME
            agentVersion > 1.14.5                          ; kubelet
            """)
    void warnsAboutProbableErrors(String text, String expectedHint) {
        assertThat(Expression.parse(text).getWarnings())
                .singleElement()
                .asString()
                .contains(expectedHint);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"attribute:ecs.instance-type =~ t2.*", "attribute:a =~ v\\d*[a-z]*", "task:group == service:a"})
    void correctExpressionHasNoWarnings(String text) {
        assertThat(Expression.parse(text).getWarnings()).isEmpty();
    }

    @Test
    void reportsReferencedAttributesAndSubjects() {
        Expression expression =
                Expression.parse("attribute:b exists and not(agentConnected == false or attribute:a < 1)");
        assertThat(expression.getAttributes()).containsExactly("b", "a");
        assertThat(expression.isCheckedAtPlacementOnly()).isTrue();
        assertThat(expression.dependsOnTasks()).isFalse();
        assertThat(Expression.parse("runningTasksCount < 3").dependsOnTasks()).isTrue();
        assertThat(Expression.parse("!task:group == service:a").dependsOnTasks())
                .isTrue();
        assertThat(Expression.parse("ec2InstanceId == i-1").isCheckedAtPlacementOnly())
                .isFalse();
        assertThat(Expression.parse(expression.getText())).isEqualTo(expression).hasSameHashCodeAs(expression);
    }

    @Test
    void policyMappingOverridesLabelAndBuiltInAttribute() {
        var resolver =
                new AttributeResolver(Map.of("stack", "example.com/stack", AttributeResolver.CAPACITY_TYPE, "stack"));
        assertThat(resolver.findValue("stack", NODE.node())).isEqualTo("test");
        assertThat(resolver.findValue(AttributeResolver.CAPACITY_TYPE, NODE.node()))
                .isEqualTo("prod");
    }

    @Test
    void distinguishesWindowsReleasesButNotEditions() {
        ContainerInstance windows = ContainerInstanceFixtures.of(
                Map.of("kubernetes.io/os", "windows", "node.kubernetes.io/windows-build", "10.0.20348"));
        assertThat(Stream.of("2022_CORE", "2022_FULL", "2019_FULL")
                        .filter(release -> Expression.parse("attribute:ecs.os-family == WINDOWS_SERVER_" + release)
                                .matches(windows, new AttributeResolver(Map.of()))))
                .containsExactly("2022_CORE", "2022_FULL");
    }

    @ParameterizedTest
    @CsvSource({
        "karpenter.sh/capacity-type, spot, true",
        "karpenter.sh/capacity-type, reserved, false",
        "eks.amazonaws.com/capacityType, SPOT, true",
        "eks.amazonaws.com/capacityType, ON_DEMAND, false",
        "cloud.google.com/gke-spot, true, true",
        "kubernetes.azure.com/scalesetpriority, spot, true",
        "lifecycle, spot, false"
    })
    void recognisesSpotNodes(String label, String value, boolean spot) {
        assertThat(AttributeResolver.isSpot(Map.of(label, value))).isEqualTo(spot);
    }

    @Test
    @EnabledIfSystemProperty(named = "ecslike.data", matches = ".+")
    void validityMatchesPublicExpressionCorpus() throws IOException {
        List<String> lines = Files.readAllLines(Path.of(System.getProperty("ecslike.data"), "ecs", "expressions.tsv"));
        assertThat(lines.subList(1, lines.size())).isNotEmpty().allSatisfy(line -> {
            String text = line.substring(0, line.lastIndexOf('\t'));
            QueryException error = catchThrowableOfType(QueryException.class, () -> Expression.parse(text));
            assertThat(error == null).as(line).isEqualTo(line.endsWith("\tyes"));
        });
    }
}

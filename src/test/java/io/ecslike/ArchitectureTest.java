package io.ecslike;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.AccessTarget;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.ecslike.reconcile.SchedulerCache;
import io.fabric8.kubernetes.client.CustomResource;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Enforces the package order, and that decisions are deterministic: the same input gives the same output. */
class ArchitectureTest {
    /** A package, with its subpackages, may depend only on those before it. */
    private static final List<String> PACKAGE_ORDER = List.of(
            "api",
            "model",
            "state",
            "query",
            "spot",
            "placement",
            "policy",
            "plan",
            "rollout",
            "rebalance",
            "planner",
            "validation",
            "podtemplate",
            "convert",
            "reconcile",
            "kube",
            "aws",
            "operator",
            "documents",
            "importer",
            "cli");

    private static final String[] PURE_PACKAGES = toPackagePatterns(List.of(
            "model", "state", "query", "placement", "spot", "policy", "plan", "rollout", "rebalance", "planner"));

    private static final String[] PURE_LIBRARIES = {
        "java.lang..",
        "java.math..",
        "java.text..",
        "java.time..",
        "java.util..",
        "com.google.common..",
        "com.google.re2j..",
        "org.jspecify.."
    };

    /** Members of those libraries that start a thread, read a clock or the environment, or choose their own seed. */
    private static final Pattern IMPURE_MEMBERS = Pattern.compile(String.join(
            "|",
            "java\\.lang\\.(Thread|Runtime|ProcessBuilder)\\..*",
            "java\\.lang\\.System\\.(?!arraycopy).*",
            "java\\.util\\.concurrent\\.\\w*(Executor|Future|ForkJoin|ThreadLocalRandom).*",
            "java\\.util\\.Timer\\..*",
            ".*\\.parallel(Stream)?\\(.*",
            "java\\.time\\.(Clock|InstantSource)\\..*",
            "java\\.time\\.\\w+\\.now\\(.*",
            "com\\.google\\.common\\.base\\.(Stopwatch|Ticker)\\..*",
            "java\\.util\\.(Date|Random|SplittableRandom)\\.<init>\\(\\)",
            "java\\.util\\.random\\.RandomGenerator\\.(getDefault|of)\\(.*",
            "java\\.lang\\.(Strict)?Math\\.random\\(\\)",
            "java\\.util\\.UUID\\.randomUUID\\(\\)",
            "java\\.util\\.Collections\\.shuffle\\(java\\.util\\.List\\)"));

    private static final Pattern SYSTEM_CLOCK_MEMBERS = Pattern.compile(String.join(
            "|",
            "java\\.lang\\.System\\.(nanoTime|currentTimeMillis)\\(\\)",
            "java\\.time\\.(Clock|InstantSource)\\.(system|tick).*",
            "java\\.time\\.\\w+\\.now\\(.*",
            "java\\.util\\.Date\\.<init>\\(\\)",
            "com\\.google\\.common\\.base\\.(Stopwatch|Ticker)\\..*"));

    private static final JavaClasses MAIN_CLASSES = new ClassFileImporter()
            .importPackages("io.ecslike")
            .that(describe("are in src/main", ArchitectureTest::isMainClass));

    @Test
    void purePackagesDependOnlyOnPurePackagesAndLibraries() {
        classes()
                .that()
                .resideInAnyPackage(PURE_PACKAGES)
                .should()
                .onlyDependOnClassesThat(JavaClass.Predicates.resideInAnyPackage(PURE_PACKAGES)
                        .or(JavaClass.Predicates.resideInAnyPackage(PURE_LIBRARIES))
                        .or(describe(
                                "are primitive",
                                type -> type.getBaseComponentType().isPrimitive())))
                .check(MAIN_CLASSES);
    }

    @Test
    void purePackagesUseNoThreadClockOrUnseededRandom() {
        noClasses()
                .that()
                .resideInAnyPackage(PURE_PACKAGES)
                .should()
                .accessTargetWhere(describe(
                        "the target is a thread, a clock or an unseeded random generator", ArchitectureTest::isImpure))
                .check(MAIN_CLASSES);
    }

    @Test
    void packagesDependOnlyOnEarlierPackages() {
        for (int index = 0; index < PACKAGE_ORDER.size() - 1; index++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(toPackagePatterns(List.of(PACKAGE_ORDER.get(index))))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(toPackagePatterns(PACKAGE_ORDER.subList(index + 1, PACKAGE_ORDER.size())))
                    .check(MAIN_CLASSES);
        }
    }

    @Test
    void packageOrderListsEveryPackage() {
        classes()
                .that()
                .resideOutsideOfPackage("io.ecslike")
                .should()
                .resideInAnyPackage(toPackagePatterns(PACKAGE_ORDER))
                .check(MAIN_CLASSES);
    }

    @Test
    void reconcileDoesNotUseKubernetesClient() {
        noClasses()
                .that()
                .resideInAPackage("io.ecslike.reconcile..")
                .should()
                .dependOnClassesThat(JavaClass.Predicates.resideInAnyPackage(
                                "io.fabric8.kubernetes.client..", "io.javaoperatorsdk..")
                        .and(DescribedPredicate.not(JavaClass.Predicates.equivalentTo(CustomResource.class))))
                .check(MAIN_CLASSES);
    }

    @Test
    void reconcileDoesNotReadSystemClock() {
        noClasses()
                .that()
                .resideInAPackage("io.ecslike.reconcile..")
                .should()
                .accessTargetWhere(describe("the target is the system clock", ArchitectureTest::readsSystemClock))
                .check(MAIN_CLASSES);
    }

    @Test
    void systemClockAccessesAreDetected() {
        assertThat(new ClassFileImporter()
                        .importClass(Impure.class).getAccessesFromSelf().stream()
                                .filter(ArchitectureTest::readsSystemClock)
                                .map(JavaAccess::getName))
                .containsExactlyInAnyOrder("now", "systemUTC", "nanoTime");
    }

    @Test
    void packagesHaveNoDependencyCycles() {
        slices().matching("io.ecslike.(**)").should().beFreeOfCycles().check(MAIN_CLASSES);
    }

    @Test
    void impureAccessesAreDetected() {
        assertThat(new ClassFileImporter()
                        .importClass(Impure.class).getAccessesFromSelf().stream()
                                .filter(ArchitectureTest::isImpure)
                                .map(JavaAccess::getTarget)
                                .map(AccessTarget::getName))
                .containsExactlyInAnyOrder(
                        "now", "systemUTC", "nanoTime", "random", "<init>", "shuffle", "parallelStream", "supplyAsync");
    }

    private static String[] toPackagePatterns(List<String> names) {
        return names.stream().map(name -> "io.ecslike." + name + "..").toArray(String[]::new);
    }

    /** Exempts the stopwatch that measures planning time: it delays requeues and affects no plan. */
    private static boolean readsSystemClock(JavaAccess<?> access) {
        boolean isPlanningStopwatch = access.getOriginOwner().isEquivalentTo(SchedulerCache.class)
                && access.getTargetOwner().isEquivalentTo(Stopwatch.class);
        return !isPlanningStopwatch
                && SYSTEM_CLOCK_MEMBERS
                        .matcher(access.getTarget().getFullName())
                        .matches();
    }

    private static boolean isImpure(JavaAccess<?> access) {
        return IMPURE_MEMBERS.matcher(access.getTarget().getFullName()).matches();
    }

    private static boolean isMainClass(JavaClass type) {
        String fileName = type.getSourceCodeLocation().getSourceFileName();
        return Files.exists(Path.of("src/main/java", type.getPackageName().replace('.', '/'), fileName));
    }

    static final class Impure {
        List<Object> callImpureMembers() {
            Supplier<Instant> byReference = Instant::now;
            Collections.shuffle(new ArrayList<>());
            Collections.shuffle(new ArrayList<>(), new Random(1));
            return List.of(
                    Clock.systemUTC(),
                    System.nanoTime(),
                    Math.random(),
                    new Random(),
                    List.of().parallelStream(),
                    CompletableFuture.supplyAsync(byReference));
        }
    }
}

package io.penstock.test.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.commons.support.AnnotationSupport.findAnnotatedMethods;
import static org.junit.platform.commons.support.HierarchyTraversalMode.TOP_DOWN;
import static org.junit.platform.commons.support.ReflectionSupport.findAllClassesInPackage;

import io.penstock.test.harness.Library;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Since;
import io.penstock.test.harness.SuiteMain;
import io.penstock.test.races.Tool;
import io.penstock.test.verbs.VerbsHost;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs the contract suite between main and a release, on {@code cma} and {@code tcp}, and in the
 * long check on {@code verbs}.
 *
 * <p>A contract test connects, and mostly sends and calls, while its peer listens, receives and
 * serves. The release takes each of these two roles in turn: as the peer's library, and as that of
 * the JVM which runs the tests.
 */
@Tag("once")
class ReleasePeerTest {
  private static final String CONTRACT = "io.penstock.test.contract";

  /** Classes and single tests that, between them, send every type of frame. */
  private static final List<String> SELECTION =
      List.of(
          "AtomicsTest",
          "CancelTest",
          "ClosingTest#aGracefulCloseRefusesNewWorkAndDrainsTheOld",
          "ClosingTest#bothSidesMayCloseGracefullyAtOnce",
          "ClosingTest#thePeersAbortFailsAllWork",
          "CreditTest",
          "FailureTest#heartbeatsKeepAnIdleEndpointAliveAndSilenceEndsIt",
          "KeysTest",
          "LargeMessageTest",
          "SharedRegionTest",
          "StreamsTest",
          "TiersTest",
          "TrustTest");

  private enum Role {
    LISTENER,
    CONNECTOR
  }

  static Stream<Arguments> releasesAndRoles() throws IOException {
    return Release.all().stream()
        .flatMap(release -> Stream.of(Role.values()).map(role -> Arguments.of(release, role)));
  }

  @ParameterizedTest(name = "{0} as {1}")
  @MethodSource("releasesAndRoles")
  void aSelectionOfTheContractHolds(Release release, Role role) throws Exception {
    run(release, role, selection(release));
  }

  @Tag("long")
  @ParameterizedTest(name = "{0} as {1}")
  @MethodSource("releasesAndRoles")
  void aSelectionOfTheContractHoldsOnVerbs(Release release, Role role) throws Exception {
    List<Method> tests =
        selection(release).stream()
            .filter(
                test ->
                    List.of(test.getAnnotation(OnEachTransport.class).value()).contains(Mode.VERBS))
            .toList();
    VerbsHost.assertSuitePasses(arguments(release, role, tests));
  }

  private static List<Method> selection(Release release) {
    List<Method> tests = contractTests(release);
    List<Method> selected = new ArrayList<>();
    for (String name : SELECTION) {
      List<Method> named = tests.stream().filter(test -> isNamed(test, name)).toList();
      assertThat(named).as("contract tests named %s that apply to %s", name, release).isNotEmpty();
      selected.addAll(named);
    }
    return selected;
  }

  @Tag("long")
  @ParameterizedTest(name = "{0} as {1}")
  @MethodSource("releasesAndRoles")
  void theWholeContractHolds(Release release, Role role) throws Exception {
    run(release, role, contractTests(release));
  }

  /**
   * Lists the tests here, where every class loads. A scan on the release's class path would pass
   * over a class that does not, and say nothing.
   */
  private static List<Method> contractTests(Release release) {
    return findAllClassesInPackage(CONTRACT, type -> true, name -> name.endsWith("Test")).stream()
        .flatMap(ReleasePeerTest::testsWithAPeer)
        .filter(test -> appliesTo(test, release))
        .toList();
  }

  private static Stream<Method> testsWithAPeer(Class<?> type) {
    return findAnnotatedMethods(type, OnEachTransport.class, TOP_DOWN).stream();
  }

  private static boolean appliesTo(Method test, Release release) {
    List<Mode> modes = List.of(test.getAnnotation(OnEachTransport.class).value());
    return (modes.contains(Mode.CMA) || modes.contains(Mode.TCP))
        && Stream.of(test, test.getDeclaringClass())
            .map(marked -> marked.getAnnotation(Since.class))
            .filter(Objects::nonNull)
            .allMatch(since -> release.isAtLeast(since.value()));
  }

  private static boolean isNamed(Method test, String name) {
    String type = test.getDeclaringClass().getSimpleName();
    return name.equals(type) || name.equals(type + "#" + test.getName());
  }

  private static List<String> arguments(Release release, Role role, List<Method> tests)
      throws IOException {
    Build old = new Build(release.version(), release.classPath());
    Build main = new Build(Library.MAIN, Release.mainClassPath());
    Build here = role == Role.CONNECTOR ? old : main;
    Build there = role == Role.CONNECTOR ? main : old;
    List<String> arguments = new ArrayList<>();
    Collections.addAll(
        arguments,
        "--enable-native-access=ALL-UNNAMED",
        "-XX:TieredStopAtLevel=1",

        // With a changed frame, test after test would wait for its deadline.
        "-D" + SuiteMain.FAIL_FAST + "=true",
        "-D" + LibraryCases.EXPECTED_HERE + "=" + here.name(),
        "-D" + LibraryCases.EXPECTED_THERE + "=" + there.name(),
        "-D" + Peer.CLASS_PATH + "=" + there.joinedClassPath(),
        "-cp",
        here.joinedClassPath(),
        SuiteMain.class.getName(),
        LibraryCases.class.getName());
    tests.forEach(test -> arguments.add(selector(test)));

    return arguments;
  }

  private static void run(Release release, Role role, List<Method> tests) throws Exception {
    List<String> arguments = arguments(release, role, tests);
    arguments.add(0, "-Dpenstock.test.transports=cma,tcp");
    String output =
        Tool.run(Path.of("."), Duration.ofMinutes(20), "java", arguments.toArray(String[]::new));

    List<String> summary = output.lines().filter(line -> line.startsWith("suite: ")).toList();
    assertThat(summary).as(output).singleElement().asString().endsWith(" 0 failed, 0 skipped");
    System.out.printf("With %s as %s, %s%n", release, role, summary.get(0));
  }

  private static String selector(Method test) {
    return Stream.of(test.getParameterTypes())
        .map(Class::getName)
        .collect(
            Collectors.joining(
                ",", test.getDeclaringClass().getName() + "#" + test.getName() + "(", ")"));
  }

  private record Build(String name, List<String> classPath) {
    String joinedClassPath() {
      return String.join(File.pathSeparator, classPath);
    }
  }
}

package io.penstock.test.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import io.penstock.PenstockException;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.SuiteMain;
import io.penstock.verbs.internal.cm.CmChannel;
import io.penstock.verbs.internal.cm.DeviceChoice;
import io.penstock.verbs.internal.device.Teardown;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the contract and fault suites, and the tests of this package, on {@code verbs}: on this
 * host's device if one is active, and otherwise in a Soft-RoCE guest. Tests that change the system
 * always run in the guest. {@code -Dpenstock.test.verbs=NAME,...} selects packages or classes.
 */
@Tag("once")
@Tag("slow")
class VerbsSuiteTest {
  private static final String TESTS = "io.penstock.test.";
  private static final List<String> ON_ANY_DEVICE =
      List.of(TESTS + "contract", TESTS + "faults", TESTS + "verbs.device");
  private static final String IN_THE_GUEST = TESTS + "verbs.guest";
  private static final String GUEST_SCRIPT =
      Path.of("../rdma-guest").toAbsolutePath().normalize().toString();
  private static final String GUEST_ADDRESS = "192.0.2.1";
  private static final String JAVA =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();
  private static final String CLI =
      Path.of("../../samples/cli/target/penstock.jar").toAbsolutePath().normalize().toString();

  /** These start JVMs, at ten seconds each in the guest, so it runs them in the long check. */
  private static final List<String> SLOW_IN_THE_GUEST =
      List.of(
          TESTS + "faults.DescriptorLimitTest",
          TESTS + "faults.FlatMemoryTest",
          TESTS + "faults.KilledPeerTest",
          TESTS + "faults.MixedAtomicsTest",
          TESTS + "faults.PausedPeerTest",
          TESTS + "faults.RuleBreakerTest",
          TESTS + "verbs.device.CliCases");

  private record Outcome(int status, String output) {}

  @Test
  void everySuitePassesOnVerbs(@TempDir Path folder) throws Exception {
    String chosen = System.getProperty("penstock.test.verbs");
    List<String> remaining = new ArrayList<>(ON_ANY_DEVICE);
    remaining.add(IN_THE_GUEST);
    if (chosen != null) {
      remaining = Arrays.stream(chosen.split(",", -1)).map(name -> TESTS + name).toList();
    }
    String address = activeDeviceAddress();
    List<String> onHost =
        remaining.stream()
            .filter(name -> address != null && !name.startsWith(IN_THE_GUEST))
            .toList();
    List<String> inGuest = remaining.stream().filter(name -> !onHost.contains(name)).toList();

    if (!onHost.isEmpty()) {
      System.out.println("Testing verbs on this host's device at " + address);
      String classPath = System.getProperty("java.class.path");
      assertPassed(run(suite(classPath, "verbs", address, false, onHost)));
    }
    if (!inGuest.isEmpty()) {
      requireGuest(onHost.isEmpty() ? "verbs was NOT tested" : "the guest's tests did NOT run");
      System.out.println("Testing verbs in a Soft-RoCE guest");
      runInGuest(inGuest, chosen == null ? SLOW_IN_THE_GUEST : List.of(), folder);
    }
  }

  @Test
  @Tag("long")
  void theSlowTestsPassInTheGuest(@TempDir Path folder) throws Exception {
    requireGuest("the slow tests did NOT run on verbs");
    runInGuest(SLOW_IN_THE_GUEST, List.of(), folder);
  }

  private static void requireGuest(String otherwise) throws Exception {
    Outcome prepared = run(List.of(GUEST_SCRIPT, "--prepare"));
    if (prepared.status() != 0) {
      String message = otherwise + ": " + prepared.output().strip();
      System.err.println(message);
      assertThat(System.getenv("CI")).as(message).isNotEqualTo("true");
      abort(message);
    }
  }

  private static void runInGuest(List<String> tests, List<String> without, Path folder)
      throws Exception {
    String classPath = JarredClassPath.in(folder);
    List<String> sample = List.of(TESTS + "contract.StreamsTest", TESTS + "contract.KeysTest");
    String suiteOptions =
        Emulation.optionsFor(
            suite(classPath, "tcp", "127.0.0.1", true, sample), folder.resolve("suite.jsa"));
    String cliOptions =
        Emulation.optionsFor(List.of(JAVA, "-jar", CLI, "info"), folder.resolve("cli.jsa"));

    List<String> command = new ArrayList<>(List.of(GUEST_SCRIPT, "env"));
    String exclusion =
        without.isEmpty() ? "" : " -Dpenstock.test.without=" + String.join("|", without);
    command.add("JAVA_TOOL_OPTIONS=" + suiteOptions + exclusion);
    command.add("PENSTOCK_TEST_CLI_OPTIONS=" + cliOptions);
    command.addAll(suite(classPath, "verbs", GUEST_ADDRESS, true, tests));
    assertPassed(run(command));
  }

  private static List<String> suite(
      String classPath, String transport, String host, boolean slow, List<String> tests) {
    List<String> command = new ArrayList<>();
    Collections.addAll(
        command,
        JAVA,
        "--enable-native-access=ALL-UNNAMED",
        "-Dpenstock.test.transports=" + transport,
        "-Dpenstock.test.host=" + host,
        "-Dpenstock.test.slow=" + slow,
        "-Dpenstock.test.long=" + Scale.LONG,
        "-Dpenstock.test.cli=" + CLI,
        "-cp",
        classPath,
        SuiteMain.class.getName());
    command.addAll(tests);
    return command;
  }

  /** Returns an address of an active RDMA port of this host, or null. */
  private static String activeDeviceAddress() {
    String named = System.getProperty("penstock.test.host");
    if (named != null) {
      return named;
    }
    Teardown teardown = new Teardown();
    try {
      DeviceChoice choice = new DeviceChoice(null);
      CmChannel channel = new CmChannel(new PolledLoop(), failure -> {});
      teardown.add(channel::close);
      return choice.bind(channel, null, null).localAddress().getAddress().getHostAddress();
    } catch (PenstockException none) {
      System.out.println("This host has no usable device: " + none.getMessage());
      return null;
    } finally {
      teardown.run();
    }
  }

  private static void assertPassed(Outcome outcome) {
    List<String> lines = outcome.output().lines().toList();
    assertThat(lines.stream().filter(line -> line.startsWith("FAILED"))).isEmpty();
    assertThat(outcome.status()).as("the exit status; the output is above").isZero();
    assertThat(lines.stream().filter(line -> line.startsWith("suite: ")))
        .singleElement()
        .matches(line -> line.matches("suite: [1-9]\\d* passed, 0 failed.*"));
  }

  /** Shows the output as it comes. */
  private static Outcome run(List<String> command) throws IOException, InterruptedException {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    Thread stopAtExit = new Thread(process::destroy);
    Runtime.getRuntime().addShutdownHook(stopAtExit);
    StringBuilder output = new StringBuilder();
    try (BufferedReader lines = process.inputReader(StandardCharsets.UTF_8)) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        System.out.println(line);
        output.append(line).append('\n');
      }
      return new Outcome(process.waitFor(), output.toString());
    } finally {
      process.destroy();
      Runtime.getRuntime().removeShutdownHook(stopAtExit);
    }
  }
}

package io.penstock.samples.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Two network namespaces, joined by a veth pair and by nothing else, stand for two hosts. */
@Tag("once")
class SecretIT extends ProcessTestBase {
  private static final String SECRET = "correct horse battery staple";
  private static final String RECEIVER = "192.0.2.1:7000";

  private List<String> left;
  private List<String> right;

  @BeforeEach
  void joinTwoHosts() throws Exception {
    long leftPid = hold(List.of("unshare", "--map-root-user", "--net"));
    left = enter(leftPid);
    long rightPid = hold(plus(left, "unshare", "--net"));
    right = enter(rightPid);
    start(
            plus(
                left,
                "ip",
                "link",
                "add",
                "wire",
                "type",
                "veth",
                "peer",
                "name",
                "wire",
                "netns",
                Long.toString(rightPid)))
        .exits(0);
    start(plus(left, "sh", "-c", "ip address add 192.0.2.1/24 dev wire && ip link set wire up"))
        .exits(0);
    start(plus(right, "sh", "-c", "ip address add 192.0.2.2/24 dev wire && ip link set wire up"))
        .exits(0);
    write("in", noise(5_000_000));
  }

  @Test
  void onlyTheRightSecretGetsAFileAcross() throws Exception {
    Run receiver =
        within(
            plus(left, "env", "PENSTOCK_SECRET=" + SECRET),
            "receive",
            "--verbose",
            RECEIVER,
            "out");
    receiver.address();

    within(plus(right, "env", "PENSTOCK_SECRET=some other long secret"), "send", RECEIVER, "in")
        .fails("the secret is wrong");
    within(right, "send", RECEIVER, "in").fails("missing", "PENSTOCK_SECRET");
    assertThat(folder.resolve("out")).doesNotExist();
    Run sender =
        within(
            plus(right, "env", "PENSTOCK_SECRET=" + SECRET), "send", "--verbose", RECEIVER, "in");

    assertThat(sender.exits(0).err()).contains("over tcp").doesNotContain(SECRET);
    assertThat(receiver.exits(0).err()).doesNotContain(SECRET);
    assertThat(Files.mismatch(folder.resolve("in"), folder.resolve("out"))).isEqualTo(-1);
  }

  @Test
  void withoutASecretListeningBeyondTheHostNeedsInsecure() throws Exception {
    Run refused = within(left, "receive", RECEIVER, "out").exits(2);
    assertThat(refused.err()).hasLineCount(1).contains("PENSTOCK_SECRET", "--insecure");

    Run receiver = within(left, "receive", "--insecure", RECEIVER, "out");
    within(right, "send", receiver.address(), "in").exits(0);

    receiver.exits(0);
    assertThat(Files.mismatch(folder.resolve("in"), folder.resolve("out"))).isEqualTo(-1);
  }

  /** Starts a process that keeps new namespaces alive until the test ends. */
  private long hold(List<String> unshare) throws IOException {
    Run holder = start(plus(unshare, "sh", "-c", "echo ready; exec cat"));
    Run.until("a namespace", () -> !holder.out().isEmpty() || !holder.process().isAlive());
    assertThat(holder.out()).as("this test needs user namespaces: %s", holder.err()).isNotEmpty();
    return holder.process().pid();
  }

  private static List<String> enter(long pid) {
    return List.of(
        "nsenter", "--target", Long.toString(pid), "--user", "--net", "--preserve-credentials");
  }

  private static List<String> plus(List<String> command, String... more) {
    return Stream.concat(command.stream(), Stream.of(more)).toList();
  }
}

package io.penstock.test.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.test.harness.Commands;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Rig;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** Runs peers in namespaces of their own: as root, or else inside a user namespace. */
final class Namespaces {
  static final boolean IS_ROOT = Commands.run(List.of("id", "-u")).strip().equals("0");

  /** The ends of the link that {@link #join} makes. They exist only in its namespaces. */
  static final String FIRST_HOST = "192.0.2.1";

  static final String SECOND_HOST = "192.0.2.2";

  private Namespaces() {}

  /** Returns a launcher with these flags of {@code unshare}. */
  static List<String> unshare(String... flags) {
    List<String> launcher = new ArrayList<>(List.of("unshare"));
    if (!IS_ROOT) {
      launcher.add("--map-root-user");
    }
    Collections.addAll(launcher, flags);
    return tried(launcher);
  }

  /**
   * Returns a launcher with its own network namespace, whose loopback is up before the JVM starts.
   * JDK 25 gives no IPv6 address for any name if the system had none at that time.
   */
  static List<String> withOwnLoopback() {
    List<String> launcher = new ArrayList<>(unshare("--net"));
    Collections.addAll(
        launcher, "sh", "-c", "PATH=/usr/sbin:/sbin:$PATH ip link set lo up && exec \"$@\"", "sh");
    return tried(launcher);
  }

  /** Returns a launcher with its own pid, IPC and mount namespaces, and any further ones. */
  static List<String> container(String... flags) {
    return unshare(
        Stream.concat(
                Stream.of("--pid", "--fork", "--kill-child", "--mount-proc", "--ipc"),
                Stream.of(flags))
            .toArray(String[]::new));
  }

  /** Returns a launcher in whose own mount namespace a folder is a tmpfs with these options. */
  static List<String> withTmpfs(Path folder, String options) {
    return afterMount("mount -t tmpfs -o \"$1\" tmpfs \"$2\"", options, folder);
  }

  /** Returns a launcher in whose own mount namespace one file stands in for another. */
  static List<String> withFileReplaced(Path file, Path replacement) {
    return afterMount("mount --bind \"$1\" \"$2\"", replacement.toString(), file);
  }

  private static List<String> afterMount(String mount, String argument, Path target) {
    List<String> launcher = new ArrayList<>(unshare("--mount"));
    Collections.addAll(
        launcher,
        "sh",
        "-c",
        mount + " && shift 2 && exec \"$@\"",
        "sh",
        argument,
        target.toString());
    return tried(launcher);
  }

  /** Starts two peers, each in its own network namespace, with a link between them. */
  static List<Peer> join(Rig rig) {
    Peer first = rig.spawn(unshare("--net"));
    first.tell(side -> {});
    List<String> launcher = new ArrayList<>(enter(first));
    Collections.addAll(launcher, "unshare", "--net");
    Peer second = rig.spawn(launcher);
    second.tell(side -> {});
    try {
      ip(first, "link add wire type veth peer name wire netns " + second.pid());
    } catch (IllegalStateException e) {
      notTested("a veth pair: " + e.getMessage());
    }
    ip(first, "address add " + FIRST_HOST + "/24 dev wire");
    ip(second, "address add " + SECOND_HOST + "/24 dev wire");
    ip(first, "link set wire up");
    ip(second, "link set wire up");
    return List.of(first, second);
  }

  /** Runs {@code ip} in a peer's network namespace. */
  static void ip(Peer peer, String arguments) {
    List<String> command = new ArrayList<>(enter(peer));
    Collections.addAll(command, "env", "PATH=/usr/sbin:/sbin:" + System.getenv("PATH"), "ip");
    Collections.addAll(command, arguments.split(" "));
    Commands.run(command);
  }

  private static List<String> enter(Peer peer) {
    String target = "--target=" + peer.pid();
    return IS_ROOT
        ? List.of("nsenter", target, "--net")
        : List.of("nsenter", target, "--net", "--user", "--preserve-credentials");
  }

  /** Returns a launcher for another user, who may read this one's class path. */
  static List<String> anotherUser() {
    return tried(
        List.of(
            "setpriv",
            "--reuid=65534",
            "--regid=65534",
            "--clear-groups",
            "--inh-caps=+dac_read_search",
            "--ambient-caps=+dac_read_search"));
  }

  private static List<String> tried(List<String> launcher) {
    try {
      Commands.run(Stream.concat(launcher.stream(), Stream.of("true")).toList());
    } catch (IllegalStateException e) {
      notTested("privileges that this user lacks: " + e.getMessage());
    }
    return launcher;
  }

  /** Ends the test as skipped and says so, or fails it under {@code CI=true}. */
  static void notTested(String need) {
    String message = "NOT TESTED, for it needs " + need;
    assertThat(System.getenv("CI")).withFailMessage("%s", message).isNotEqualTo("true");
    System.err.println(message);
    Assumptions.abort(message);
  }
}

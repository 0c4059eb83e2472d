package io.penstock.samples.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Listener;
import io.penstock.Node;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** Transfers that succeed. */
class TransferIT extends ProcessTestBase {
  @Test
  void theJdksModulesFileCrossesOverCma() throws Exception {
    cross(JAVA_HOME.resolve("lib/modules"), "cma");
  }

  @Test
  void aFileCrossesOverTcp() throws Exception {
    cross(write("in", noise(10_000_001)), "tcp");
  }

  @Test
  @Tag("once")
  void anEmptyFileCrossesOverCma() throws Exception {
    cross(write("in", new byte[0]), "cma");
  }

  @Test
  @Tag("long")
  void threeGibibytesCrossOverCma() throws Exception {
    Path in = folder.resolve("in");
    long size = 3L << 30;
    // Sparse, with a stamp of its own in every chunk, so that one out of place would show.
    try (FileChannel file =
        FileChannel.open(in, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      for (long at = size - Long.BYTES; at >= 0; at -= Slots.SLOT_BYTES - 1) {
        file.write(ByteBuffer.allocate(Long.BYTES).putLong(0, ~at), at);
      }
    }
    assertThat(in).hasSize(size);
    cross(in, "cma");
  }

  @Test
  @Tag("once")
  void standardInputReachesStandardOutputOfAReceiverThatStartsLater() throws Exception {
    Path in = write("in", noise(5_000_000));
    String address = "unix:" + logs.resolve("socket");
    Run sender = shell("cat in | \"$@\"", "send", address, "-", "--wait", "180");
    Run.until("a refused attempt", () -> sender.err().contains("waiting for a listener"));

    shell("\"$@\" | cat >out", "receive", address, "-").exits(0);

    assertThat(sender.exits(0).out()).isEmpty();
    assertThat(Files.mismatch(in, folder.resolve("out"))).isEqualTo(-1);
  }

  @Test
  @Tag("once")
  void theFileBehindALinkIsReplacedAndKeepsItsPermissions() throws Exception {
    Path real = write("real", noise(99_999));
    Files.setPosixFilePermissions(real, PosixFilePermissions.fromString("rwxr-----"));
    Path link = Files.createSymbolicLink(folder.resolve("link"), Path.of("real"));
    write("@in", noise(10));

    Run receiver = penstock("receive", ANY_PORT, "link");
    penstock("send", receiver.address(), "@in").exits(0);
    receiver.exits(0);

    assertThat(link).isSymbolicLink();
    assertThat(real).hasBinaryContent(noise(10));
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(real)))
        .isEqualTo("rwxr-----");
    assertThat(names()).containsExactlyInAnyOrder("real", "link", "@in");
  }

  @Test
  @Tag("once")
  void aFifoIsWrittenInPlace() throws Exception {
    Path in = write("in", noise(3_000_000));
    start(List.of("mkfifo", "fifo")).exits(0);

    Run receiver = penstock("receive", ANY_PORT, "fifo");
    Run sender = penstock("send", receiver.address(), "in");
    start(List.of("cmp", "fifo", in.toString())).exits(0);

    sender.exits(0);
    receiver.exits(0);
    start(List.of("test", "-p", "fifo")).exits(0);
  }

  @Test
  @Tag("once")
  void aSecondSenderIsRefusedAndDoesNotDisturbTheFirst() throws Exception {
    write("other", noise(10));
    Run receiver = penstock("receive", ANY_PORT, "out");
    Run first = penstock("send", receiver.address(), "-");
    reachMidTransfer(first);

    penstock("send", receiver.address(), "other").fails("busy with another sender");

    first.endInput();
    first.exits(0);
    receiver.exits(0);
    assertThat(folder.resolve("out")).hasBinaryContent(noise(1000));
  }

  @Test
  @Tag("once")
  void aTerminalGetsAProgressBar() throws Exception {
    write("in", noise(4 * Slots.COUNT * Slots.SLOT_BYTES));
    start(List.of("mkfifo", "fifo")).exits(0);
    Run receiver = penstock("receive", ANY_PORT, "fifo");
    Run sender =
        shell(
            "TERM=xterm SHELL=$BASH script -qfec \"$(printf '%q ' \"$@\")\" /dev/null",
            "send", receiver.address(), "in");

    // Nobody reads the FIFO yet, so the sender stands still with its slots full.
    Run.until("the bar", () -> sender.out().contains(" 25% [######------------------]"));
    start(List.of("cmp", "fifo", "in")).exits(0);

    assertThat(sender.exits(0).out()).contains("\r\033[Ksent 8 MiB");
    assertThat(receiver.exits(0).err()).doesNotContain("\033");
  }

  /** A sender that waited for its receiver to hang up would keep both waiting for each other. */
  @Test
  @Tag("once")
  void theSenderHangsUpAsSoonAsTheFileIsStored() throws Exception {
    write("in", new byte[0]);
    Node.Builder receiver =
        Node.builder()
            .onRequest(
                Conversation.OFFER_ROUTE,
                Longs.DECODER,
                Longs.ENCODER,
                (peer, size) -> Mono.just(new Slots(peer.node()).key()));
    try (Node node = receiver.build()) {
      Listener listener = node.listen(ANY_PORT).block(Run.DEADLINE);
      Run sender = penstock("send", listener.address(), "in");
      Endpoint endpoint = listener.accept().blockFirst(Run.DEADLINE);
      Note end = endpoint.receive(Conversation.NOTES_ID, Note::decode).blockFirst(Run.DEADLINE);

      endpoint
          .send(Conversation.NOTES_ID, new Note(Note.Type.STORED, end.number()).encode())
          .then(endpoint.onClose())
          .block(Run.DEADLINE);

      assertThat(sender.exits(0).err()).contains("matches").doesNotContain("did not drain");
    }
  }

  @Test
  @Tag("once")
  void aNameMayHoldTheReplacementCharacterItself() throws Exception {
    write("in", noise(10));
    Run receiver =
        shell(
            "name=$'\\xc3\\xa9\\xef\\xbf\\xbd'; LC_ALL=C.UTF-8 \"$@\" $name && cmp in $name && rm $name",
            "receive",
            ANY_PORT);

    penstock("send", receiver.address(), "in").exits(0);

    receiver.exits(0);
  }

  private void cross(Path in, String transport) throws Exception {
    Run receiver = penstock("receive", "--transport", transport, ANY_PORT, "out");
    Run sender = penstock("send", "--transport", transport, receiver.address(), in.toString());

    assertThat(sender.exits(0).err())
        .contains("over " + transport, "matches")
        .doesNotContain("WARN");
    assertThat(receiver.exits(0).err())
        .contains("over " + transport, "matches")
        .doesNotContain("WARN");
    assertThat(sender.out() + receiver.out()).isEmpty();
    assertThat(Files.mismatch(in, folder.resolve("out"))).isEqualTo(-1);
    assertThat(names()).noneMatch(name -> name.endsWith(".part"));
  }
}

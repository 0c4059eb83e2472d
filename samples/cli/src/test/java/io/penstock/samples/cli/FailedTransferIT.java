package io.penstock.samples.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Node;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import reactor.core.publisher.Flux;

/** Each way to fail must be reported on both sides, and leave the folder as it was. */
@Tag("once")
@Execution(ExecutionMode.SAME_THREAD)
class FailedTransferIT extends ProcessTestBase {
  private static final byte[] OLD = noise(77);

  @BeforeEach
  void writeOldFile() throws IOException {
    write("out", OLD);
  }

  @AfterEach
  void oldFileIsUnharmedAndAlone() throws IOException {
    assertThat(folder.resolve("out")).hasBinaryContent(OLD);
    assertThat(names()).containsExactly("out");
  }

  @Test
  void theSenderIsKilled() throws Exception {
    Run receiver = penstock("receive", ANY_PORT, "out");
    Run sender = penstock("send", receiver.address(), "-");
    reachMidTransfer(sender);

    // Process.destroyForcibly would also close the sender's input.
    sender.process().toHandle().destroyForcibly();

    receiver.fails("lost the sender");
  }

  @Test
  void theReceiverGetsCtrlCWhileTheSenderWaitsForInput() throws Exception {
    Run receiver = within(List.of("env", "--default-signal=INT"), "receive", ANY_PORT, "out");
    Run sender = penstock("send", receiver.address(), "-");
    reachMidTransfer(sender);

    start(List.of("kill", "-INT", Long.toString(receiver.process().pid()))).exits(0);

    receiver.exits(130);
    sender.fails("lost the receiver");
  }

  @Test
  void theDiskFillsUp() throws Exception {
    Path disk = Files.createDirectory(logs.resolve("disk"));
    String script =
        "mount -t tmpfs -o size=1m tmpfs \"$0\" && { \"$@\"; status=$?; ls -A \"$0\"; exit $status; }";
    Run receiver =
        within(
            List.of("unshare", "--map-root-user", "--mount", "sh", "-c", script, disk.toString()),
            "receive",
            "--transport",
            "tcp",
            ANY_PORT,
            disk + "/new");

    penstock("send", receiver.address(), "/dev/zero").fails("the receiver failed", "No space left");

    receiver.fails("cannot write", "No space left");
    assertThat(receiver.out()).as("files left on the disk").isEmpty();
  }

  @Test
  void theReceiversPipeIsClosed() throws Exception {
    Run receiver = shell("\"$@\" | head -c 1 >/dev/null", "receive", ANY_PORT, "-");

    penstock("send", receiver.address(), "/dev/zero").fails("the receiver failed", "Broken pipe");

    receiver.fails("cannot write standard output");
  }

  @Test
  void theFileShrinksWhileItIsSent() throws Exception {
    Path in = Files.write(logs.resolve("in"), noise(1000));
    String address = "unix:" + logs.resolve("socket");
    Run sender = penstock("send", address, in.toString(), "--wait", "180");
    Run.until("a refused attempt", () -> sender.err().contains("waiting for a listener"));
    Files.write(in, noise(10));

    penstock("receive", address, "out").fails("the sender failed", "changed its size");

    assertThat(sender.exits(1).err()).contains("changed its size");
  }

  @Test
  void theChecksumDiffers() throws Exception {
    Run receiver = penstock("receive", ANY_PORT, "out");
    try (Node node = Node.create()) {
      Endpoint endpoint = node.connect(receiver.address()).block(Run.DEADLINE);
      endpoint
          .request(Conversation.OFFER_ROUTE, 5L, Longs.ENCODER, Longs.DECODER)
          .block(Run.DEADLINE);
      Flux<Note> notes = Flux.just(new Note(Note.Type.FILLED, 5), new Note(Note.Type.END, 1234));
      endpoint.send(Conversation.NOTES_ID, notes.map(Note::encode)).block(Run.DEADLINE);

      Note verdict =
          endpoint
              .receive(Conversation.NOTES_ID, Note::decode)
              .filter(note -> note.type() != Note.Type.FREED)
              .blockFirst(Run.DEADLINE);

      assertThat(verdict.type()).isEqualTo(Note.Type.FAILED);
      receiver.fails("the checksums differ");
    }
  }
}

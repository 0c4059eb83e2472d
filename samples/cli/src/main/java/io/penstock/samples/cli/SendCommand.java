package io.penstock.samples.cli;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.RemoteRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.Callable;
import java.util.zip.CRC32C;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Reads a file into its own slots, and puts each into the receiver's. */
@Command(
    name = "send",
    description = "Send a file to `penstock receive`.",
    footer = NodeOptions.SECRET_HELP)
final class SendCommand implements Callable<Integer> {
  @Parameters(index = "0", paramLabel = "ADDRESS", description = "host:port or unix:/path")
  String address = "";

  @Parameters(index = "1", paramLabel = "FILE", description = "The file, or - for standard input.")
  String file = "";

  @Mixin NodeOptions options = new NodeOptions();
  @Mixin Dialer dialer = new Dialer();

  @Override
  public Integer call() throws IOException, InterruptedException {
    try (Source source = Source.open(file);
        Node node = options.builder().build()) {
      Slots slots = new Slots(node);
      Endpoint endpoint = dialer.connect(node, address);
      RemoteRegion remote = offer(endpoint, source.size());
      Conversation conversation = new Conversation(endpoint, "receiver");
      try (Progress progress = new Progress(source.size())) {
        long checksum =
            conversation.run(() -> transfer(source, slots, remote, conversation, progress));
        Terminal.status(
            String.format(
                "sent %s over %s, checksum %08x matches",
                progress.finish(), endpoint.transport(), checksum));
      }
      conversation.hangUp();
    }
    return 0;
  }

  private RemoteRegion offer(Endpoint endpoint, long size) {
    try {
      return endpoint
          .request(Conversation.OFFER_ROUTE, size, Longs.ENCODER, Longs.DECODER)
          .flatMap(endpoint::attach)
          .blockOptional()
          .orElseThrow();
    } catch (PenstockException e) {
      throw e.reason() == Reason.UNKNOWN_ROUTE
          ? new Failure("what listens on " + address + " is not `penstock receive`", e)
          : e;
    }
  }

  private static long transfer(
      Source source, Slots slots, RemoteRegion remote, Conversation conversation, Progress progress)
      throws InterruptedException {
    CRC32C checksum = new CRC32C();
    int inFlight = 0;
    for (long chunk = 0; ; chunk++) {
      if (inFlight == Slots.COUNT) {
        conversation.await(Note.Type.FREED);
        inFlight--;
      }
      ByteBuffer buffer = slots.slice(chunk, Slots.SLOT_BYTES).asByteBuffer();
      int length = source.read(buffer);
      if (length < 0) {
        break;
      }
      checksum.update(buffer.flip());
      conversation.say(
          remote
              .put(Slots.offset(chunk), slots.slice(chunk, length))
              .thenReturn(new Note(Note.Type.FILLED, length)));
      inFlight++;
      progress.add(length);
    }
    conversation.say(new Note(Note.Type.END, checksum.getValue()));
    for (; inFlight > 0; inFlight--) {
      conversation.await(Note.Type.FREED);
    }
    if (conversation.await(Note.Type.STORED).number() != checksum.getValue()) {
      throw new Failure("the receiver stored a file with another checksum");
    }
    return checksum.getValue();
  }
}

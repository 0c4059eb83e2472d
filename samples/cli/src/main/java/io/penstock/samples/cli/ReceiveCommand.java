package io.penstock.samples.cli;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.PenstockException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.zip.CRC32C;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Lends its slots to the first sender that makes an offer, and writes out what is put there. */
@Command(
    name = "receive",
    description = "Listen, and take one file from `penstock send`.",
    footer = NodeOptions.SECRET_HELP)
final class ReceiveCommand implements Callable<Integer> {
  private static final int BUSY = 1;

  @Parameters(
      index = "0",
      paramLabel = "ADDRESS",
      description = "host:port (port 0 picks one) or unix:/path")
  String address = "";

  @Parameters(
      index = "1",
      paramLabel = "FILE",
      description =
          "The file, or - for standard output. An existing file is replaced only after the checksum has matched.")
  String file = "";

  @Mixin NodeOptions options = new NodeOptions();

  private final CompletableFuture<Offer> first = new CompletableFuture<>();
  private final Sinks.One<Long> key = Sinks.one();

  private record Offer(Endpoint endpoint, long size) {}

  @Override
  public Integer call() throws InterruptedException {
    try (Destination destination = Destination.open(file);
        Node node =
            options
                .listeningBuilder()
                .onRequest(Conversation.OFFER_ROUTE, Longs.DECODER, Longs.ENCODER, this::answer)
                .build()) {
      Slots slots = new Slots(node);
      key.tryEmitValue(slots.key()).orThrow();
      Listeners.open(node, address);
      Offer offer = first.join();
      Conversation conversation = new Conversation(offer.endpoint(), "sender");
      try (Progress progress = new Progress(offer.size())) {
        long checksum =
            conversation.run(() -> transfer(destination, slots, conversation, progress));
        Terminal.status(
            String.format(
                "received %s over %s, checksum %08x matches",
                progress.finish(), offer.endpoint().transport(), checksum));
      }
      conversation.linger();
    } catch (IOException e) {
      throw cannotWrite(e);
    }
    return 0;
  }

  private Mono<Long> answer(Endpoint endpoint, long size) {
    return first.complete(new Offer(endpoint, size))
        ? key.asMono()
        : Mono.error(
            PenstockException.application(BUSY, "the receiver is busy with another sender"));
  }

  private long transfer(
      Destination destination, Slots slots, Conversation conversation, Progress progress)
      throws InterruptedException {
    CRC32C checksum = new CRC32C();
    try {
      for (long chunk = 0; ; chunk++) {
        Note note = conversation.await(Note.Type.FILLED, Note.Type.END);
        if (note.type() == Note.Type.END) {
          if (note.number() != checksum.getValue()) {
            throw new Failure(
                String.format(
                    "the checksums differ: %08x was sent, and %08x arrived",
                    note.number(), checksum.getValue()));
          }
          destination.commit();
          conversation.say(new Note(Note.Type.STORED, checksum.getValue()));
          return checksum.getValue();
        }
        if (note.number() < 0 || note.number() > Slots.SLOT_BYTES) {
          throw new Failure(
              "the sender announced " + note.number() + " bytes in a slot of " + Slots.SLOT_BYTES);
        }
        ByteBuffer buffer = slots.slice(chunk, note.number()).asByteBuffer();
        checksum.update(buffer.duplicate());
        write(destination.channel(), buffer);
        progress.add(note.number());
        conversation.say(new Note(Note.Type.FREED, 0));
      }
    } catch (IOException e) {
      throw cannotWrite(e);
    }
  }

  private static void write(FileChannel channel, ByteBuffer buffer)
      throws IOException, InterruptedException {
    while (buffer.hasRemaining()) {
      if (channel.write(buffer) == 0) {
        // A full pipe that another process has made non-blocking.
        Thread.sleep(1);
      }
    }
  }

  private Failure cannotWrite(IOException cause) {
    return Failure.cannot("write " + (file.equals("-") ? "standard output" : file), cause);
  }
}

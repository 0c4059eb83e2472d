package io.penstock.samples.cli;

import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * The notes of one transfer, for code that blocks on a file and so must stay off the progress
 * thread.
 *
 * <p>The sender offers a size on {@link #OFFER_ROUTE} and gets the key of the receiver's {@link
 * Slots}. Then it puts chunks, and announces each when the put has completed. It may be as many
 * chunks ahead as there are slots, which also bounds the notes under way.
 */
final class Conversation {
  static final String OFFER_ROUTE = "penstock.transfer.1";
  static final int NOTES_ID = 0;

  /** How long work may go on after the peer has gone, before it counts as stuck in a pipe. */
  private static final long GRACE_MILLIS = 500;

  private static final Duration FAREWELL = Duration.ofSeconds(5);

  private final Endpoint endpoint;
  private final String peer;
  private final BlockingQueue<Note> heard = new LinkedBlockingQueue<>();
  private final Sinks.Many<Mono<Note>> said =
      Sinks.many().unicast().onBackpressureBuffer(new ArrayBlockingQueue<>(Slots.COUNT + 2));
  private final CompletableFuture<Failure> broken = new CompletableFuture<>();

  /** Starts to listen. The peer is named in messages as "sender" or "receiver". */
  Conversation(Endpoint endpoint, String peer) {
    this.endpoint = endpoint;
    this.peer = peer;
    endpoint
        .receive(NOTES_ID, Note::decode)
        .subscribe(
            this::hear,
            this::lose,
            () -> breakOff(new Failure("the " + peer + " left before the end")));
    endpoint
        .send(
            NOTES_ID, said.asFlux().flatMapSequential(note -> note, Slots.COUNT).map(Note::encode))
        .subscribe(null, this::failToSay);
  }

  /** Sends a note after the earlier ones. */
  void say(Note note) {
    say(Mono.just(note));
  }

  /** Starts the work behind a note at once, and sends the note after the earlier ones. */
  void say(Mono<Note> note) {
    if (said.tryEmitNext(note) == Sinks.EmitResult.FAIL_OVERFLOW) {
      throw new Failure("the " + peer + " does not read what it is told");
    }
  }

  /** Waits for the next note, which must have one of these types. */
  Note await(Note.Type... types) throws InterruptedException {
    Note note = heard.take();
    if (note.type() == Note.Type.FAILED) {
      throw broken.join();
    }
    if (!List.of(types).contains(note.type())) {
      throw new Failure("the " + peer + " said " + note.type() + " out of turn");
    }
    return note;
  }

  /**
   * Runs one side's part, and tells the peer if it fails. The part gets a thread of its own, so
   * that a silent or full pipe cannot hide the loss of the peer.
   */
  <T> T run(Callable<T> part) throws InterruptedException {
    CompletableFuture<T> result = new CompletableFuture<>();
    Thread worker = new Thread(() -> complete(result, part), "penstock-file");
    worker.setDaemon(true);
    worker.start();
    Disposable watch =
        Mono.fromFuture(broken, true)
            .delayElement(Duration.ofMillis(GRACE_MILLIS))
            .subscribe(result::completeExceptionally);
    try {
      return result.get();
    } catch (ExecutionException e) {
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      String why = Failure.describe(cause);
      endpoint
          .send(NOTES_ID, new Note(Note.Type.FAILED, 0, why).encode())
          .then(endpoint.flush())
          .timeout(FAREWELL)
          .onErrorComplete()
          .block();
      throw new Failure(why, cause);
    } finally {
      watch.dispose();
    }
  }

  /** Closes the endpoint. A graceful close waits for every source, so the notes end first. */
  void hangUp() {
    said.tryEmitComplete();
    endpoint.closeGracefully().onErrorComplete().block();
  }

  /** Waits a while for the peer to hang up, which shows that it has heard the last note. */
  void linger() {
    endpoint.onClose().timeout(FAREWELL).onErrorComplete().block();
  }

  private static <T> void complete(CompletableFuture<T> result, Callable<T> part) {
    try {
      result.complete(part.call());
    } catch (Throwable e) {
      result.completeExceptionally(e);
    }
  }

  private void hear(Note note) {
    if (note.type() == Note.Type.FAILED) {
      breakOff(new Failure("the " + peer + " failed: " + note.text()));
    } else if (heard.size() > Slots.COUNT) {
      breakOff(new Failure("the " + peer + " ran ahead of its " + Slots.COUNT + " slots"));
    } else if (!broken.isDone()) {
      heard.add(note);
    }
  }

  private void lose(Throwable error) {
    breakOff(new Failure("lost the " + peer + ": " + Failure.describe(error), error));
  }

  /** When the peer has gone, its last note may say why, so that case is left to {@code receive}. */
  private void failToSay(Throwable error) {
    if (!(error instanceof PenstockException known
        && (known.reason() == Reason.PEER_LOST || known.reason() == Reason.CLOSED))) {
      breakOff(new Failure(Failure.describe(error), error));
    }
  }

  private void breakOff(Failure why) {
    if (broken.complete(why)) {
      heard.add(new Note(Note.Type.FAILED, 0));
    }
  }
}

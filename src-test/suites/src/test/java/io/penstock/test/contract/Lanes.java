package io.penstock.test.contract;

import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Waits.await;

import io.penstock.Endpoint;
import io.penstock.Operation;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Source;
import java.util.List;

/** Brings lanes to the point where they refuse. */
final class Lanes {
  /** A window that holds four messages of {@link #LENGTH} bytes, each costing 32 more. */
  static final Settings NARROW = builder -> builder.window(4 * KIB);

  /** A send queue of four. */
  static final Settings SHALLOW = builder -> builder.sendQueueDepth(4).completionQueueDepth(4096);

  static final int LENGTH = KIB - 32;
  static final int FITTING = 4;

  private Lanes() {}

  /**
   * Returns how many puts start without a poll under {@link #SHALLOW}; relayed ones use no slot.
   */
  static int slots(Rig rig) {
    return rig.mode().relays() ? 1024 : 4;
  }

  static Operation message(int id, long number) {
    return Operation.send(id, numbered(number, LENGTH)).withTag(number);
  }

  /** Uses up the credit of an id under {@link #NARROW}, with the messages 0 to 3. */
  static void fill(Endpoint endpoint, int id) {
    await(endpoint.send(id, new Source(FITTING, LENGTH).flux()));
  }

  /** Returns the numbers of the next messages that the peer finds on an id. */
  static List<Long> takeAtPeer(Rig rig, int id, int count) {
    return rig.ask(
        side ->
            await(side.endpoint().receive(id).take(count).map(Payloads::numberOf).collectList()));
  }
}

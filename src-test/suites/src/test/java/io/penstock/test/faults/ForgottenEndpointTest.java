package io.penstock.test.faults;

import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.until;
import static java.util.concurrent.TimeUnit.HOURS;

import io.penstock.Endpoint;
import io.penstock.Listener;
import io.penstock.Node;
import java.lang.ref.WeakReference;
import org.junit.jupiter.api.Test;

/** The budget outlives nodes, and must not keep what a program has let go of. */
class ForgottenEndpointTest {
  @Test
  void unreadMessagesOfAClosedNodeAreCollectedThoughItsThreadHadATimer() {
    WeakReference<Endpoint> forgotten = closeWithUnreadMessages();
    until(
        "the endpoint to be collected",
        () -> {
          System.gc();
          return forgotten.refersTo(null);
        });
  }

  private static WeakReference<Endpoint> closeWithUnreadMessages() {
    try (Node server = Node.create();
        Node client = Node.create()) {
      Listener listener = await(server.listen("127.0.0.1:0"));
      Endpoint sender = await(client.connect(listener.address()));
      Endpoint receiver = await(listener.accept().next());
      receiver.scheduler().schedule(receiver::close, 1, HOURS);
      await(sender.send(1, new byte[1000]));
      until("the message to arrive", () -> server.stats().heldBytes() > 0);
      sender.close();
      await(receiver.onClose().onErrorComplete());
      return new WeakReference<>(receiver);
    }
  }
}

package io.penstock.internal.datagram;

import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.handshake.Secret;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.node.DefaultNode;
import io.penstock.internal.node.NodeSettings;
import io.penstock.internal.send.QueueLimits;
import io.penstock.spi.Domain;
import java.util.function.Function;
import javax.crypto.Mac;
import org.jspecify.annotations.Nullable;

/**
 * What one port takes from its node.
 *
 * @param mac makes this port's tags; null without a secret
 * @param timeoutNanos how long a request waits for its reply
 * @param own has a task run when the node closes, and returns what undoes that; it throws if the
 *     node has closed
 */
public record Home(
    ProgressLoop loop,
    Ports ports,
    @Nullable Mac mac,
    int window,
    QueueLimits limits,
    long timeoutNanos,
    Function<Runnable, Runnable> own) {
  /** Returns a place on the node's next progress thread, or throws why it can have no such port. */
  public static Home in(Node node, String transport, Function<Domain, Ports> ports) {
    if (!(node instanceof DefaultNode local)) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT, node.getClass().getName() + " is no node of this library");
    }
    NodeSettings settings = local.settings();
    Secret secret = settings.secret();
    if (secret == null && !settings.insecure()) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          "any host on the RDMA network can send to a port without a connection, so binding one"
              + " needs secret(..), or insecure() on a network that you trust");
    }
    return new Home(
        local.nextLoop(),
        ports.apply(domain(local, transport)),
        secret == null ? null : secret.newMac(),
        settings.endpoint().connectionLimits().window(),
        settings.endpoint().queues(),
        settings.connectTimeout().toNanos(),
        local::own);
  }

  private static Domain domain(DefaultNode node, String transport) {
    try {
      return node.domain(transport);
    } catch (PenstockException e) {
      throw new PenstockException(
          e.reason(), "this needs the " + transport + " transport: " + e.getMessage(), e);
    }
  }
}

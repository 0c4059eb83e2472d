package io.penstock.verbs.internal.datagram;

import static java.util.Objects.requireNonNull;

import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.handshake.Secret;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.node.DefaultNode;
import io.penstock.internal.node.NodeSettings;
import io.penstock.internal.send.QueueLimits;
import io.penstock.verbs.internal.link.VerbsDomain;
import io.penstock.verbs.internal.ud.PortProvider;
import io.penstock.verbs.internal.ud.VerbsPortProvider;
import java.util.function.Function;
import javax.crypto.Mac;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * What one port takes from its node.
 *
 * @param mac makes this port's tags; null without a secret
 * @param timeoutNanos how long a request waits for its reply
 * @param own has a task run when the node closes, and returns what undoes that; it throws if the
 *     node has closed
 */
record PortContext(
    ProgressLoop loop,
    PortProvider ports,
    @Nullable Mac mac,
    int window,
    QueueLimits limits,
    long timeoutNanos,
    Function<Runnable, Runnable> own) {
  /** Opens a port for each subscriber. What the arguments make it throw becomes the error. */
  static <T> Mono<T> open(Node node, Function<PortContext, Mono<? extends T>> opener) {
    requireNonNull(node, "node");
    return Mono.defer(() -> opener.apply(of(node)));
  }

  /** Picks the node's next progress thread, or throws why the node can have no such port. */
  private static PortContext of(Node node) {
    if (!(node instanceof DefaultNode local)) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT, node.getClass().getName() + " is no node of this library");
    }
    NodeSettings settings = local.settings();
    if (settings.trust().tls() != null) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          "datagrams and signals cannot be encrypted, and this node has tls(..); bind them on a node without it");
    }
    Secret secret = settings.secret();
    if (secret == null && !settings.insecure()) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          "any host on the RDMA network can send to a port without a connection, so binding one"
              + " needs secret(..), or insecure() on a network that you trust");
    }
    return new PortContext(
        local.nextLoop(),
        new VerbsPortProvider(domain(local)),
        secret == null ? null : secret.newMac(),
        settings.endpoint().connectionLimits().window(),
        settings.endpoint().queues(),
        settings.connectTimeout().toNanos(),
        local::own);
  }

  private static VerbsDomain domain(DefaultNode node) {
    try {
      return (VerbsDomain) node.domain("verbs");
    } catch (PenstockException e) {
      throw new PenstockException(
          e.reason(), "this needs the verbs transport: " + e.getMessage(), e);
    }
  }
}

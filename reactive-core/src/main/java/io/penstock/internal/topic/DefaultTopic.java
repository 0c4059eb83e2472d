package io.penstock.internal.topic;

import static java.util.Objects.requireNonNull;

import io.penstock.Encoder;
import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.call.Topic;
import io.penstock.internal.context.EndpointContext;
import io.penstock.internal.endpoint.ManagedEndpoint;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.reactor.Publishers;
import io.penstock.spi.os.Sizes;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/**
 * The one implementation of {@link Topic}: its settings, and its {@link Feed} while any node serves
 * it.
 *
 * @param <T> what its source emits
 */
public final class DefaultTopic<T> implements Topic {
  private static final long DEFAULT_BUFFER = 16 << 20;
  private static final long MAX_BUFFER = 1L << 40;

  final Publisher<? extends T> source;
  final Encoder<? super T> encoder;
  final Slow policy;
  final long buffer;
  final int history;

  /** The open nodes that have had a subscriber, each with one of its loops. */
  private final Map<Node, ProgressLoop> nodes = new LinkedHashMap<>();

  private @Nullable Feed<T> feed;

  public DefaultTopic(Publisher<? extends T> source, Encoder<? super T> encoder, Slow policy) {
    this(
        requireNonNull(source, "source"),
        requireNonNull(encoder, "encoder"),
        requireNonNull(policy, "policy"),
        DEFAULT_BUFFER,
        0);
  }

  private DefaultTopic(
      Publisher<? extends T> source,
      Encoder<? super T> encoder,
      Slow policy,
      long buffer,
      int history) {
    this.source = source;
    this.encoder = encoder;
    this.policy = policy;
    this.buffer = buffer;
    this.history = history;
  }

  /** Returns the implementation behind a topic, or throws if a program made its own. */
  public static DefaultTopic<?> of(Topic topic) {
    if (requireNonNull(topic, "topic") instanceof DefaultTopic<?> own) {
      return own;
    }
    throw new PenstockException(
        Reason.INVALID_ARGUMENT,
        topic.getClass().getName() + " is no topic of this library; use Topic.of");
  }

  @Override
  public Topic buffer(long bytes) {
    if (bytes < 1 || bytes > MAX_BUFFER) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          "a topic's buffer must be from 1 B to " + Sizes.format(MAX_BUFFER) + ", not " + bytes);
    }
    return new DefaultTopic<T>(source, encoder, policy, bytes, history);
  }

  @Override
  public Topic history(int items) {
    if (items < 0) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT, "a topic's history must be 0 items or more, not " + items);
    }
    return new DefaultTopic<T>(source, encoder, policy, buffer, items);
  }

  /** Returns one peer's items, for {@link EncodedValue#ENCODER}. */
  public Flux<Object> itemsFor(Endpoint peer) {
    EndpointContext context = ((ManagedEndpoint) peer).context();
    return Publishers.<Object>flux(
            subscriber ->
                new TopicSubscription(context, () -> feedFor(peer.node(), context.loop), subscriber)
                    .open(context.isDirect()))
        .transform(peer::failOnDraining);
  }

  private Feed<T> feedFor(Node node, ProgressLoop loop) {
    Feed<T> current;
    boolean isNew;
    synchronized (this) {
      if (feed == null) {
        feed = new Feed<>(this, loop);
      }
      current = feed;
      isNew = nodes.putIfAbsent(node, loop) == null;
    }
    if (isNew) {
      node.onClose().onErrorComplete().subscribe(null, null, () -> onClosed(node));
    }
    return current;
  }

  private void onClosed(Node node) {
    Feed<T> current;
    ProgressLoop next;
    synchronized (this) {
      nodes.remove(node);
      current = requireNonNull(feed);
      next = nodes.values().stream().findFirst().orElse(null);
      feed = next == null ? null : current;
    }
    if (next == null) {
      current.close();
    } else {
      current.moveTo(next);
    }
  }
}

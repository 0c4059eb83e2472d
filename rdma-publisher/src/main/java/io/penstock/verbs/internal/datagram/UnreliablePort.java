package io.penstock.verbs.internal.datagram;

import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.send.MessageLane;
import io.penstock.internal.wire.Frame;
import io.penstock.verbs.internal.ud.PortProvider;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;

/** A port with an unreliable datagram queue pair: what unicast and multicast share. */
public abstract class UnreliablePort extends DatagramPort {
  final PortProvider.QueuePort queues;
  private final DatagramWriter writer;

  /** How many frames must have left before the barriers are told; -1 if they have not asked. */
  private long awaitedCompletions = -1;

  UnreliablePort(PortContext context, InetSocketAddress address, boolean sends, boolean receives) {
    super(
        context,
        true,
        events -> context.ports().bindQueues(context.loop(), address, sends, receives, events));
    queues = (PortProvider.QueuePort) port;
    writer = new DatagramWriter(queues, codec, counters, this::wake);
  }

  /** Returns the destination of the datagrams that come here, in the form that tags cover. */
  abstract byte[] inboundName();

  final Destination newDestination(
      InetSocketAddress address,
      PortProvider.@Nullable Path groupPath,
      Consumer<Destination> beforeResolve) {
    return new Destination(
        address, groupPath, scheduler, lifecycle, writer, requests, loop::nanoTime, beforeResolve);
  }

  /** Sends a message, and completes once it has left the device: closing then loses nothing. */
  final Mono<Void> sendTo(Supplier<Destination> destination, int id, byte[] message) {
    return publishers.send(message, op -> lane(destination, id)).then(publishers.flush());
  }

  final Mono<Void> sendTo(Supplier<Destination> destination, int id, Publisher<byte[]> messages) {
    return publishers
        .send(() -> lane(destination, id), messages, ByteArrayCodec.INSTANCE)
        .then(publishers.flush());
  }

  private MessageLane lane(Supplier<Destination> destination, int id) {
    Frame.checkId(id);
    lifecycle.checkOpen();
    return destination.get().lane(id);
  }

  @Override
  public final void onFrame(ByteBuffer buffer, int offset, int length) {
    Envelope envelope = codec.expect(Envelope.Type.DATAGRAM, buffer, offset, length, inboundName());
    if (envelope != null) {
      receiver.offer(envelope, buffer, offset);
    }
  }

  @Override
  public final byte @Nullable [] onRequest(ByteBuffer request) {
    Envelope envelope =
        codec.expect(Envelope.Type.RESOLVE, request, 0, request.limit(), codec.localName());
    return envelope == null ? null : codec.reply(envelope, Envelope.Type.ACCEPTED);
  }

  @Override
  final boolean isSendQueueDrained() {
    if (queues.completed() == counters.sent) {
      return true;
    }
    awaitedCompletions = counters.sent;
    return false;
  }

  @Override
  final int pollPort() {
    int work = queues.poll();
    if (awaitedCompletions >= 0 && queues.completed() >= awaitedCompletions) {
      awaitedCompletions = -1;
      scheduler.barriers().confirmed();
    }
    return work;
  }

  @Override
  final void flushPort() {
    queues.flush();
  }

  @Override
  final boolean armPort() {
    return queues.arm();
  }
}

package io.penstock.internal.datagram;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.send.MessageLane;
import io.penstock.spi.EventLoop;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;

/** A port for unreliable datagrams: bound for any peer, or a member of one group. */
public final class DatagramStation extends Station {
  final Ports.QueuePort queues;
  private final Routes routes = new Routes(this);

  /** The group with port 0, or null for a port that is no member. */
  private final @Nullable InetSocketAddress group;

  private final boolean receives;

  /** The destination of the datagrams that come here, in the form that tags cover. */
  private final byte[] inboundName;

  private @Nullable Route toGroup;
  private @Nullable Consumer<@Nullable PenstockException> awaitingJoin;

  /** How many frames must have left before the barriers are told; -1 if they have not asked. */
  private long awaitedDepartures = -1;

  private DatagramStation(
      Home home, InetSocketAddress address, @Nullable InetAddress group, boolean receives) {
    super(
        home,
        true,
        events ->
            home.ports()
                .bindQueues(home.loop(), address, group == null || !receives, receives, events));
    queues = (Ports.QueuePort) port;
    this.receives = receives;
    this.group = group == null ? null : new InetSocketAddress(group, 0);
    inboundName = this.group == null ? name : Framer.nameOf(this.group);
  }

  /** Throws if the address is invalid. */
  public static Mono<DatagramStation> bind(Home home, String address) {
    InetSocketAddress local = IpAddresses.local(address);
    return open(home, () -> new DatagramStation(home, local, null, true));
  }

  /** Joins a group to receive, or else to send. Throws if an address is invalid. */
  public static Mono<DatagramStation> join(
      Home home, String group, String address, boolean receives) {
    InetSocketAddress local = IpAddresses.local(address);
    InetAddress groupAddress = IpAddresses.group(group, local);
    return open(home, () -> new DatagramStation(home, local, groupAddress, receives));
  }

  @Override
  void whenReady(Consumer<@Nullable PenstockException> listener) {
    InetSocketAddress joining = group;
    if (joining == null) {
      listener.accept(null);
      return;
    }
    EventLoop.Handle timer = home.loop().schedule(home.timeoutNanos(), this::onJoinTimeout);
    Consumer<@Nullable PenstockException> once =
        failure -> {
          awaitingJoin = null;
          timer.cancel();
          listener.accept(failure);
        };
    Consumer<Ports.Path> onJoined =
        path -> {
          toGroup = new Route(this, joining, path);
          once.accept(null);
        };
    try {
      queues.join(joining.getAddress(), receives, onJoined);
    } catch (PenstockException e) {
      timer.cancel();
      throw e;
    }
    awaitingJoin = once;
  }

  private void onJoinTimeout() {
    onFailed(
        new PenstockException(
            Reason.TIMED_OUT,
            "joining the group timed out; on InfiniBand, check that a subnet manager runs"));
  }

  /** Sends to a port, or with null to the group. */
  public Mono<Void> send(@Nullable String destination, int id, byte[] message) {
    return publishers.send(message, work -> lane(destination, id)).then(publishers.flush());
  }

  /** Sends to a port, or with null to the group. */
  public Mono<Void> send(@Nullable String destination, int id, Publisher<byte[]> messages) {
    return publishers
        .send(() -> lane(destination, id), messages, ByteArrayCodec.INSTANCE)
        .then(publishers.flush());
  }

  private MessageLane lane(@Nullable String destination, int id) {
    checkId(id);
    lifecycle.checkOpen();
    Route route =
        destination == null
            ? requireNonNull(toGroup)
            : routes.to(IpAddresses.destination(destination));
    return route.lane(id);
  }

  Routes routes() {
    return routes;
  }

  @Override
  public void onFrame(ByteBuffer buffer, int offset, int length) {
    Envelope envelope = accept(Envelope.Type.DATAGRAM, buffer, offset, length, inboundName);
    if (envelope != null) {
      inbox.offer(envelope, buffer, offset);
    }
  }

  @Override
  public byte @Nullable [] onRequest(ByteBuffer request) {
    Envelope envelope = accept(Envelope.Type.RESOLVE, request, 0, request.limit(), name);
    return envelope == null ? null : framer.reply(envelope, Envelope.Type.ACCEPTED);
  }

  @Override
  boolean isAllOut() {
    if (queues.departed() == tally.sent) {
      return true;
    }
    awaitedDepartures = tally.sent;
    return false;
  }

  @Override
  int pollPort() {
    int work = queues.poll();
    if (awaitedDepartures >= 0 && queues.departed() >= awaitedDepartures) {
      awaitedDepartures = -1;
      scheduler.barriers().confirmed();
    }
    return work;
  }

  @Override
  void flushPort() {
    queues.flush();
  }

  @Override
  boolean armPort() {
    return queues.arm();
  }

  @Override
  void onEnded(PenstockException cause) {
    routes.clear();
    if (awaitingJoin != null) {
      awaitingJoin.accept(cause);
    }
  }
}

package io.penstock.internal.datagram;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.net.Addresses;
import io.penstock.spi.EventLoop;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** One request that awaits its reply, for no longer than the station's time-out. */
final class Inquiry implements Ports.Asker {
  /** Hears the one outcome, unless the inquiry was cancelled. */
  interface Listener {
    /** Handles a genuine reply. The path can be made within this call only. */
    void onReply(Envelope.Type verdict, Supplier<Ports.Path> path);

    void onFailed(PenstockException cause);
  }

  private final Station station;
  private final InetSocketAddress peer;
  private final long session;
  private final long sequence;
  private final Listener listener;
  private EventLoop.Handle request = () -> {};
  private EventLoop.Handle timer = () -> {};

  Inquiry(Station station, InetSocketAddress peer, long session, long sequence, Listener listener) {
    this.station = station;
    this.peer = peer;
    this.session = session;
    this.sequence = sequence;
    this.listener = listener;
  }

  /** Sends the request, or throws. */
  void start(Envelope.Type type, int id, byte[] message) {
    byte[] frame = station.framer.copyOf(type, id, session, sequence, message, Framer.nameOf(peer));
    request = station.port.ask(peer, frame, this);
    timer = station.home.loop().schedule(station.home.timeoutNanos(), this::onTimeout);
  }

  void cancel() {
    request.cancel();
    timer.cancel();
  }

  private void onTimeout() {
    long millis = TimeUnit.NANOSECONDS.toMillis(station.home.timeoutNanos());
    onFailed(
        new PenstockException(
            Reason.TIMED_OUT,
            Addresses.format(peer)
                + " timed out: no reply within "
                + millis
                + " ms; check that it runs, or raise connectTimeout"));
  }

  @Override
  public void onReply(ByteBuffer reply, Supplier<Ports.Path> path) {
    Envelope envelope = station.framer.check(reply, 0, reply.limit(), station.name);
    if (envelope == null || envelope.session() != session || envelope.sequence() != sequence) {
      onFailed(
          new PenstockException(
              station.home.mac() == null ? Reason.PROTOCOL_ERROR : Reason.AUTHENTICATION_FAILED,
              "the reply from " + Addresses.format(peer) + " does not belong to the request"));
    } else {
      cancel();
      listener.onReply(envelope.type(), path);
    }
  }

  @Override
  public void onFailed(PenstockException cause) {
    cancel();
    listener.onFailed(cause);
  }
}

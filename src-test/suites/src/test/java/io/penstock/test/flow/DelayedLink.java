package io.penstock.test.flow;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.Link;
import io.penstock.spi.LinkEvents;
import io.penstock.spi.LinkLimits;
import io.penstock.spi.Packet;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;

/** One end of a link whose packets stay in the air until the test lands them. */
final class DelayedLink implements Link {
  private static final int MAX_PACKET = 64 << 10;

  DelayedLink peer;
  private final long bytesPerFlight;
  private final ByteBuffer room = ByteBuffer.allocate(MAX_PACKET);
  private final Queue<ByteBuffer> inTheAir = new ArrayDeque<>();
  private final Queue<ByteBuffer> landed = new ArrayDeque<>();
  private LinkEvents events;
  private long bytesInTheAir;
  private boolean closed;
  private boolean peerClosed;

  DelayedLink(long bytesPerFlight) {
    this.bytesPerFlight = bytesPerFlight;
  }

  /** Gives the peer what is in the air. */
  void land() {
    peer.landed.addAll(inTheAir);
    peer.peerClosed = closed;
    inTheAir.clear();
    bytesInTheAir = 0;
  }

  /** Has the endpoint look for packets and room; called on its loop. */
  void wake() {
    if (!closed && events != null) {
      events.wake();
    }
  }

  @Override
  public LinkLimits limits() {
    return new LinkLimits(
        MAX_PACKET, 128, 0, 1, Integer.MAX_VALUE, "delayed", false, LinkLimits.Atomics.NONE);
  }

  @Override
  public void start(LinkEvents listener) {
    events = listener;
  }

  @Override
  public boolean claim(int minLength, Packet packet) {
    packet.set(room, 0, MAX_PACKET);
    return bytesInTheAir < bytesPerFlight;
  }

  @Override
  public void commit(int length) {
    if (length > 0) {
      inTheAir.add(ByteBuffer.wrap(Arrays.copyOf(room.array(), length)));
      bytesInTheAir += length;
    }
  }

  @Override
  public void flush() {}

  @Override
  public int poll() {
    ByteBuffer packet = landed.poll();
    if (packet != null) {
      events.onPacket(packet, 0, packet.limit());
    } else if (peerClosed) {
      events.onClosed(new PenstockException(Reason.PEER_LOST, "the peer closed the link"));
    }
    return packet == null ? 0 : 1;
  }

  @Override
  public boolean arm() {
    return landed.isEmpty();
  }

  @Override
  public long nativeCalls() {
    return 0;
  }

  @Override
  public void close(Runnable unreachable) {
    closed = true;
    events = null;
    landed.clear();
    unreachable.run();
  }
}

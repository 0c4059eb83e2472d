package io.penstock.internal.testing;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.call.Call;
import io.penstock.internal.budget.HeapGuard;
import io.penstock.internal.budget.NodeMemory;
import io.penstock.internal.context.EndpointContext;
import io.penstock.internal.endpoint.Connection;
import io.penstock.internal.endpoint.EndpointOwner;
import io.penstock.internal.endpoint.EndpointSettings;
import io.penstock.internal.endpoint.HandshakeResult;
import io.penstock.internal.memory.RegionTable;
import io.penstock.internal.node.NodeBuilder;
import io.penstock.internal.node.NodeSettings;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.Frame;
import io.penstock.spi.Link;
import io.penstock.spi.LinkEvents;
import io.penstock.spi.LinkLimits;
import io.penstock.spi.Packet;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A real endpoint, the connector, whose peer is the test: it reads the endpoint's frames, and
 * writes its own.
 */
public final class ScriptedPeer implements AutoCloseable {
  /** The route {@code r}: its length, and its one byte. */
  public static final long ROUTE = 1 | 'r' << 8;

  private static final int MAX_PACKET = 64 << 10;

  /** A frame that the endpoint sent. */
  public record Sent(int type, int lane, ByteBuffer body) {
    public long word(int index) {
      return Words.getLong(body, index * Frame.WORD);
    }

    public byte[] bytes() {
      byte[] bytes = new byte[body.limit()];
      body.get(0, bytes);
      return bytes;
    }

    /** Returns the whole messages that it holds, which for most types is none. */
    public List<byte[]> messages() {
      if (type != Frame.RUN) {
        return type == Frame.MESSAGE ? List.of(bytes()) : List.of();
      }
      int count = (int) word(0);
      int common = (int) (word(0) >> Integer.SIZE);
      int table = body.limit() - count * Character.BYTES;
      List<byte[]> messages = new ArrayList<>();
      for (int i = 0, at = Frame.WORD; i < count; i++) {
        int length = common >= 0 ? common : Words.getChar(bytes(), table + i * Character.BYTES);
        messages.add(Arrays.copyOfRange(bytes(), at, at + length));
        at += length;
      }
      return messages;
    }

    /** Returns whether this opens a call whose message waits for a grant. */
    public boolean isOfferedCall() {
      return type == Frame.CALL && word(0) >>> 56 == 1;
    }
  }

  public final ManualLoop manual = new ManualLoop();
  public final Endpoint endpoint;
  public final NodeMemory memory;
  public final Connection connection;
  public final Recorder<Void> closed;

  /**
   * The last packet that the endpoint was given, which a peer on shared memory could still change.
   */
  public ByteBuffer arriving;

  /** A descriptor that the peer has shared, for the endpoint to take; or -1. */
  public int offered = -1;

  private final boolean shares;
  public boolean full;
  public Runnable onRefusal = () -> {};
  private final ScriptedLink link = new ScriptedLink();
  private final List<Sent> sent = new ArrayList<>();

  /** Connects an endpoint with these settings to a peer that announced these limits. */
  public ScriptedPeer(Node.Builder settings, ConnectionLimits peer) {
    this(settings, peer, false);
  }

  /** The same on a link that {@code shares} descriptors, or not. */
  public ScriptedPeer(Node.Builder settings, ConnectionLimits peer, boolean shares) {
    this.shares = shares;
    NodeSettings node = ((NodeBuilder) settings).settings();
    memory = node.newMemory(new HeapGuard(Long.MAX_VALUE));
    connection =
        new Connection(
            new Owner(node.endpoint(), new RegionTable(manual.loop), memory),
            manual.loop,
            new HandshakeResult(
                link,
                "scripted",
                node.endpoint().connectionLimits(),
                peer,
                true,
                "the test",
                "here",
                "",
                null));
    endpoint = connection.endpoint();
    closed = Recorder.on(endpoint.onClose());
    manual.run(connection::start);
  }

  /**
   * Returns the limits of a peer whose ids start with this window, whose calls start with 500 bytes
   * of each credit, and to which a request of 100 bytes is free.
   */
  public static ConnectionLimits limits(int window) {
    return new ConnectionLimits(window, window, 500, Math.max(window, 4000), 100, 1 << 20, 30_000);
  }

  /** Opens a call of the route {@code r}, with these bytes of a message of this length. */
  public void call(int id, Call.Type type, long demand, int length, int bytes, boolean offered) {
    send(Frame.CALL, id, new byte[bytes], firstWord(type, length, offered), demand, ROUTE);
  }

  /** Makes a call in one frame, of a route whose name is one letter. */
  public void call(int id, char route, Call.Type type, long demand, int length) {
    send(Frame.CALL, id, new byte[length], firstWord(type, length, false), demand, 1 | route << 8);
  }

  private static long firstWord(Call.Type type, int length, boolean offered) {
    return length | (long) type.ordinal() << 48 | (offered ? 1L << 56 : 0);
  }

  /** Makes a request of the route {@code r} in one frame. */
  public void request(int id, int length) {
    call(id, Call.Type.REQUEST, 1, length, length, false);
  }

  /** Returns a second context of this endpoint, for a part that a test builds by itself. */
  public EndpointContext newContext() {
    return new EndpointContext(connection, manual.loop, link, limits(1000), limits(1000), memory);
  }

  private record Owner(EndpointSettings endpointSettings, RegionTable regions, NodeMemory memory)
      implements EndpointOwner {
    @Override
    public Node node() {
      throw new UnsupportedOperationException("a scripted endpoint has no node");
    }

    @Override
    public void onEnded(Connection connection) {}
  }

  public void send(int type, int lane, long... words) {
    send(type, lane, new byte[0], words);
  }

  /** Sends one frame of words and bytes, and lets the endpoint do all that follows. */
  public void send(int type, int lane, byte[] bytes, long... words) {
    int length = words.length * Frame.WORD + bytes.length;
    ByteBuffer packet =
        ByteBuffer.allocateDirect(Frame.HEADER + length).order(ByteOrder.LITTLE_ENDIAN);
    packet.putLong(Frame.header(type, lane, length));
    Arrays.stream(words).forEach(packet::putLong);
    link.next = packet.put(bytes);
    manual.run(link.events::wake);
  }

  /** Sends this many bytes as parts. */
  public void sendParts(int lane, int length) {
    for (int left = length; left > 0; left -= MAX_PACKET / 2) {
      send(Frame.PART, lane, new byte[Math.min(left, MAX_PACKET / 2)]);
    }
  }

  /** Returns the frames sent since the last call, apart from heartbeats. */
  public List<Sent> take() {
    manual.runUntilIdle();
    List<Sent> taken = sent.stream().filter(frame -> frame.type() != Frame.HEARTBEAT).toList();
    sent.clear();
    return taken;
  }

  public List<Integer> takeTypes() {
    return take().stream().map(Sent::type).toList();
  }

  /** Takes all frames, and returns the sum of the first words of those of one type. */
  public long takeSum(int type) {
    return take().stream()
        .filter(frame -> frame.type() == type)
        .mapToLong(frame -> frame.word(0))
        .sum();
  }

  /** Makes the link refuse packets, or take them again. */
  public void setFull(boolean full) {
    this.full = full;
    manual.run(link.events::wake);
  }

  @Override
  public void close() {
    endpoint.close();
    manual.runUntilIdle();
    manual.close();
  }

  private final class ScriptedLink implements Link {
    private final ByteBuffer room = ByteBuffer.allocateDirect(MAX_PACKET);
    LinkEvents events;
    ByteBuffer next;
    boolean waitsForRoom;

    @Override
    public LinkLimits limits() {
      return new LinkLimits(
          MAX_PACKET, 16, 0, 1, Integer.MAX_VALUE, "scripted", false, LinkLimits.Atomics.NONE);
    }

    @Override
    public void start(LinkEvents listener) {
      events = listener;
    }

    @Override
    public boolean claim(int minLength, Packet packet) {
      packet.set(room, 0, MAX_PACKET);
      boolean refused = full;
      if (refused) {
        waitsForRoom = true;
        onRefusal.run();
      }
      return !refused;
    }

    @Override
    public void commit(int length) {
      for (int at = 0; at < length; ) {
        long header = Words.getLong(room, at);
        int body = at + Frame.HEADER;
        sent.add(
            new Sent(
                Frame.type(header),
                Frame.lane(header),
                ByteBuffer.allocate(Frame.length(header))
                    .put(0, room, body, Frame.length(header))));
        at += Frame.span(Frame.length(header));
      }
    }

    @Override
    public void flush() {}

    @Override
    public boolean shares() {
      return shares;
    }

    @Override
    public boolean share(int descriptor) {
      return shares;
    }

    @Override
    public int takeShared() {
      int descriptor = offered;
      offered = -1;
      return descriptor;
    }

    @Override
    public int poll() {
      ByteBuffer packet = next;
      next = null;
      if (packet != null) {
        arriving = packet;
        events.onPacket(packet, 0, packet.limit());
      }
      return packet == null ? 0 : 1;
    }

    @Override
    public boolean arm() {
      boolean roomCame = waitsForRoom && !full;
      waitsForRoom &= full;
      return !roomCame;
    }

    @Override
    public long nativeCalls() {
      return 0;
    }

    @Override
    public void close(Runnable unreachable) {
      unreachable.run();
    }
  }
}

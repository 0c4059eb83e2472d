package io.penstock.test.faults;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.PenstockException.Reason;
import io.penstock.RegionOption;
import io.penstock.internal.wire.Frame;
import io.penstock.spi.Link;
import io.penstock.spi.Packet;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.LongStream;

/**
 * A connected peer that breaks the protocol. No public call can, so this one writes packets
 * straight to its endpoint's link; the victim is seen through the public API, under a 64 MiB heap.
 */
class RuleBreakerTest {
  private static final int WINDOW = 4 * KIB;
  private static final int FIRST_HANDLE = 1;

  /** Returns a frame with a body of these words, and whatever length it claims. */
  private static long[] frame(int type, int lane, int claimedLength, long... words) {
    return LongStream.concat(
            LongStream.of(Frame.header(type, lane, claimedLength)), LongStream.of(words))
        .toArray();
  }

  private static Map<String, long[]> packets() {
    Map<String, long[]> packets = new TreeMap<>();
    packets.put(
        "messages beyond its credit",
        LongStream.generate(() -> Frame.header(Frame.MESSAGE, 1, 0))
            .limit(WINDOW / 32 + 1)
            .toArray());
    packets.put("a frame longer than its packet", frame(Frame.MESSAGE, 1, 0xFF_FFFF, 0));
    packets.put("a frame too short for its type", frame(Frame.GET, 0, 8, 0));
    packets.put("a message of 60 MiB in parts", frame(Frame.BEGIN, 1, 8, 60 * MIB));
    packets.put("a negative length", frame(Frame.BEGIN, 1, 8, -1));
    packets.put("an offer of 1 TiB", frame(Frame.OFFER, 1, 32, 1, 1L << 40, 0, 0));
    packets.put("a call of 60 MiB without credit", frame(Frame.CALL, 1000, 24, 60 * MIB, 1, 0));
    packets.put("an item of 60 MiB without credit", frame(Frame.BEGIN, 1001, 8, 60 * MIB));
    packets.put("credit that was never spent", frame(Frame.CREDIT, 1, 8, 1));
    packets.put("a put to a region that it never attached", frame(Frame.PUT, 77, 16, 0, -1));
    packets.put("an answer to no question", frame(Frame.DATA, 0, 8, 0));
    packets.put("an unknown type", frame(Frame.PADDING - 1, 0, 0));
    return packets;
  }

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS, Mode.VERBS})
  void onlyThatEndpointClosesAndNothingLargeIsAllocated(Rig rig) {
    rig.useOwnPeer(List.of(), "-Xmx64m", "-XX:+ExitOnOutOfMemoryError");
    Endpoint bystander = rig.connect(builder -> builder.window(WINDOW));
    packets()
        .forEach(
            (what, packet) -> {
              Endpoint breaker = rig.connectAgain();
              rig.roundTrip();
              write(breaker, packet);
              assertThat(victimsReason(rig, what)).contains("broke the protocol");
              assertFails(breaker.onClose(), Reason.PEER_LOST, Reason.PROTOCOL_ERROR);
              assertThat(await(bystander.request("echo", new byte[1]))).hasSize(1);
            });
  }

  private static void assertRefused(Rig rig, long key, long[] packet) {
    Endpoint breaker = rig.connectAgain();
    await(breaker.attach(key));
    write(breaker, packet);
    assertThat(victimsReason(rig, Arrays.toString(packet))).contains("invalid access");
  }

  private static String victimsReason(Rig rig, String what) {
    return rig.ask(
        side -> {
          Probe<Void> closed = Probe.on(side.endpoint().onClose());
          until("the endpoint to close after " + what, closed::hasEnded);
          return assertReason(closed.awaitError(), Reason.PROTOCOL_ERROR);
        });
  }

  @OnEachTransport({Mode.CMA_DENIED, Mode.TCP, Mode.TLS})
  void theOwnerChecksRelayedOffsetsAndRightsAgain(Rig rig) {
    rig.connect();
    long writable = rig.ask(side -> side.allocate(64).key());
    long readOnly = rig.ask(side -> side.allocate(64, RegionOption.readOnly()).key());
    assertRefused(rig, writable, frame(Frame.PUT, FIRST_HANDLE, 16, 57, -1));
    assertRefused(rig, writable, frame(Frame.PUT, FIRST_HANDLE, 16, Long.MAX_VALUE - 3, -1));
    assertRefused(rig, writable, frame(Frame.GET, FIRST_HANDLE, 16, -8, 8));
    assertRefused(rig, writable, frame(Frame.GET, FIRST_HANDLE, 16, 0, 65));
    assertRefused(rig, writable, frame(Frame.FETCH_ADD, FIRST_HANDLE, 16, 4, 1));
    assertRefused(rig, readOnly, frame(Frame.PUT, FIRST_HANDLE, 16, 0, -1));
    assertRefused(rig, readOnly, frame(Frame.FETCH_ADD, FIRST_HANDLE, 16, 0, 1));
    Endpoint honest = rig.local().connect(rig.address());
    for (long key : List.of(writable, readOnly)) {
      assertThat(await(await(honest.attach(key)).get(0, 64))).isEqualTo(new byte[64]);
    }
  }

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS, Mode.VERBS})
  void paddingIsSkipped(Rig rig) {
    write(rig.connect(), frame(Frame.PADDING, 0, 8, 42));
    rig.roundTrip();
  }

  private static void write(Endpoint endpoint, long[] words) {
    // Heartbeats apart, an endpoint that is idle has no claim of its own open.
    await(endpoint.flush());
    onLoop(
        endpoint,
        () -> {
          Link link = findLink(endpoint, 3).orElseThrow();
          Packet packet = new Packet();
          assertThat(link.claim(8 * words.length, packet)).isTrue();
          packet
              .buffer()
              .slice(packet.offset(), 8 * words.length)
              .order(ByteOrder.LITTLE_ENDIAN)
              .asLongBuffer()
              .put(words);
          link.commit(8 * words.length);
          link.flush();
          return null;
        });
  }

  private static Optional<Link> findLink(Object holder, int depth) throws IllegalAccessException {
    if (holder instanceof Link link) {
      return Optional.of(link);
    }
    if (depth > 0 && holder != null && holder.getClass().getName().startsWith("io.penstock.")) {
      for (Field field : holder.getClass().getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers())) {
          field.setAccessible(true);
          Optional<Link> found = findLink(field.get(holder), depth - 1);
          if (found.isPresent()) {
            return found;
          }
        }
      }
    }
    return Optional.empty();
  }
}

package io.penstock.test.faults;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Payloads.LONGS;
import static io.penstock.test.harness.Scale.GIB;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Bytes;
import io.penstock.Encoder;
import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.MutableBytes;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RemoteRegion;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Lengths, counters and positions beyond 31 and 32 bits. */
@Tag("once")
@Tag("slow")
class HugeTransferTest {
  @OnEachTransport({Mode.CMA, Mode.TCP})
  void oneTransferOf3GiBCompletesWhole(Rig rig) {
    rig.connect();
    long size = 3 * GIB;
    RemoteRegion remote = rig.attach(size);
    Region local = rig.local().allocate(size);
    mark(local, 1);
    // Most of the time goes into the first touch of each page.
    remote.put(0, local).block(Scale.TIMEOUT.multipliedBy(4));
    rig.tell(
        side -> {
          assertMarked(side.region(), 1);
          mark(side.region(), 2);
        });
    await(remote.get(0, local));
    assertMarked(local, 2);
    assertThat(rig.stats().bytes(Kind.PUT)).isEqualTo(size);
  }

  /** Writes a word to every page, each at another place in it, and to the very end. */
  private static void mark(Region region, long salt) {
    for (long at = 0; at < region.size() - 16; at += 4 * KIB - 8) {
      region.putLong(at, at + salt);
    }
    region.putLong(region.size() - 8, salt);
  }

  private static void assertMarked(Region region, long salt) {
    for (long at = 0; at < region.size() - 16; at += 4 * KIB - 8) {
      if (region.getLong(at) != at + salt) {
        throw new AssertionError("a wrong word at " + at);
      }
    }
    assertThat(region.getLong(region.size() - 8)).isEqualTo(salt);
  }

  @OnEachTransport(Mode.CMA)
  void aCountThatTheKernelCutsShortIsNeverTakenForSuccess(Rig rig, @TempDir Path folder) {
    rig.connect();
    String file = folder.resolve("shrinks").toString();
    RemoteRegion remote =
        rig.attach(
            side -> {
              try (FileChannel channel =
                  FileChannel.open(
                      Path.of(file),
                      StandardOpenOption.CREATE,
                      StandardOpenOption.READ,
                      StandardOpenOption.WRITE)) {
                Region region =
                    side.register(channel.map(FileChannel.MapMode.READ_WRITE, 0, 256 * KIB));
                channel.truncate(128 * KIB);
                return region;
              }
            });
    assertThat(assertFails(remote.put(0, rig.local().allocate(256 * KIB)), Reason.TRANSPORT_ERROR))
        .contains("EFAULT");
  }

  @Tag("long")
  @OnEachTransport({Mode.CMA, Mode.TCP})
  void anIdAndAStreamGoOnPast4GiB(Rig rig) {
    int length = 60_001;
    int count = (int) (4 * GIB / length) + 2000;
    Encoder<Long> padded = padded(length);
    Endpoint endpoint =
        rig.connect(
            builder ->
                builder.onStream(
                    "padded",
                    Payloads::readLong,
                    padded(length),
                    (from, n) -> Flux.range(0, count).map(Long::valueOf)));
    rig.tell(
        side ->
            side.watch(
                "in order",
                countsUp(side.endpoint().receive(1, HugeTransferTest::unpad).take(count))));
    await(endpoint.send(1, Flux.range(0, count).map(Long::valueOf), padded));
    rig.tell(
        side ->
            assertThat(side.probe("in order").awaitComplete()).isEqualTo(List.of((long) count)));
    assertThat(await(countsUp(endpoint.stream("padded", 0L, LONGS, HugeTransferTest::unpad))))
        .isEqualTo(count);
    assertThat(rig.stats().bytes(Kind.SEND)).isGreaterThan(4 * GIB);
  }

  @Tag("long")
  @OnEachTransport(Mode.CMA)
  void aStreamGoesOnPast2To32Messages(Rig rig) {
    long count = (1L << 32) + 1000;
    rig.useOwnPeer(List.of(), "-XX:TieredStopAtLevel=4");
    Endpoint endpoint =
        rig.connect(
            builder ->
                builder.onStream(
                    "ticks",
                    Payloads::readLong,
                    LONGS,
                    (from, n) ->
                        Flux.range(0, 4097).concatMap(i -> Flux.range(0, MIB).map(j -> 1L))));
    Mono<Long> received =
        endpoint.stream("ticks", 0L, LONGS, Payloads::readLong).take(count).count();
    assertThat(received.block(Duration.ofMinutes(30))).isEqualTo(count);
    assertThat(rig.stats().operations(Kind.RECEIVE)).isEqualTo(count);
  }

  /** Puts the number at both ends of a message. */
  private static Encoder<Long> padded(int length) {
    byte[] padding = new byte[length];
    return new Encoder<>() {
      @Override
      public int size(Long number) {
        return length;
      }

      @Override
      public void encode(Long number, MutableBytes into) {
        into.put(0, padding);
        into.putLong(0, number);
        into.putLong(length - 8, number);
      }
    };
  }

  private static long unpad(Bytes message) {
    return message.getLong(0) == message.getLong(message.size() - 8) ? message.getLong(0) : -1;
  }

  private static Mono<Long> countsUp(Flux<Long> numbers) {
    return numbers.reduce(
        0L, (expected, number) -> number.equals(expected) ? expected + 1 : Long.MIN_VALUE);
  }
}

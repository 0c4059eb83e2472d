package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Payloads.ARRAYS;
import static io.penstock.test.harness.Payloads.pattern;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Bytes;
import io.penstock.Capabilities;
import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RemoteRegion;
import io.penstock.Slice;
import io.penstock.Stats;
import io.penstock.Tier;
import io.penstock.test.harness.Commands;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import reactor.core.publisher.Mono;

/** Every tier carries every length, and the counters show that it was the one used. */
class TiersTest {
  private enum Form {
    ARRAY,
    VALUE,
    SLICE;

    Tier tier(Rig rig, int length) {
      return switch (this) {
        case ARRAY ->
            length <= rig.local().endpoint().capabilities().maxShort() ? Tier.SHORT : Tier.BCOPY;
        case VALUE -> Tier.BCOPY;
        case SLICE -> rig.mode().relays() ? Tier.BCOPY : Tier.ZCOPY;
      };
    }
  }

  @OnEachTransport
  void putsEveryLengthInEveryTierAndLeavesTheSourceFree(Rig rig) {
    List<Integer> lengths = Sweeps.lengths(rig.connect().capabilities());
    int room = Collections.max(lengths) + 16;
    RemoteRegion remote = rig.attach(room);
    Region source = rig.local().allocate(room);
    for (int length : lengths) {
      for (int shift : Sweeps.shifts(length)) {
        for (Form form : Form.values()) {
          String what = "put of " + length + " bytes at " + shift + " from " + form;
          long seed = what.hashCode();
          byte[] data = pattern(seed, length);
          Slice slice = source.slice(shift, length);
          slice.put(0, data);
          Stats before = rig.stats();
          await(
              switch (form) {
                case ARRAY -> remote.put(shift, data).doOnSuccess(done -> spoil(data));
                case VALUE -> remote.put(shift, data, ARRAYS).doOnSuccess(done -> spoil(data));
                case SLICE ->
                    remote.put(shift, slice).doOnSuccess(done -> slice.put(0, new byte[length]));
              });
          assertCounted(before, rig.stats(), Kind.PUT, form.tier(rig, length), length, what);
          rig.tell(
              side -> {
                Slice target = side.region().slice(0, shift + length + 8L);
                Payloads.assertSame(
                    target.toArray(), Sweeps.framed(shift, pattern(seed, length)), what);
                target.put(shift, new byte[length]);
              });
        }
      }
    }
  }

  private static void spoil(byte[] data) {
    Arrays.fill(data, (byte) -1);
  }

  @OnEachTransport
  void getsEveryLengthInEveryTier(Rig rig) {
    List<Integer> lengths = Sweeps.lengths(rig.connect().capabilities());
    int room = Collections.max(lengths) + 16;
    RemoteRegion remote = rig.attach(side -> side.regionOf(pattern(1, room)));
    byte[] contents = pattern(1, room);
    Region target = rig.local().allocate(room);
    for (int length : lengths) {
      for (int shift : Sweeps.shifts(length)) {
        for (Form form : Form.values()) {
          String what = "get of " + length + " bytes at " + shift + " into " + form;
          Slice frame = target.slice(0, shift + length + 8L);
          frame.put(shift, new byte[length]);
          Stats before = rig.stats();
          byte[] got =
              switch (form) {
                case ARRAY -> Sweeps.framed(shift, await(remote.get(shift, length)));
                case VALUE ->
                    Sweeps.framed(shift, await(remote.get(shift, length, Bytes::toArray)));
                case SLICE ->
                    await(
                        remote
                            .get(shift, frame.slice(shift, length))
                            .then(Mono.fromCallable(frame::toArray)));
              };
          byte[] expected = Arrays.copyOfRange(contents, shift, shift + length);
          Payloads.assertSame(got, Sweeps.framed(shift, expected), what);
          // A decoder reads from an array.
          Tier tier = (form == Form.VALUE ? Form.ARRAY : form).tier(rig, length);
          assertCounted(before, rig.stats(), Kind.GET, tier, length, what);
          frame.put(shift, new byte[length]);
        }
      }
    }
  }

  private static void assertCounted(
      Stats before, Stats after, Kind kind, Tier tier, int length, String what) {
    assertThat(
            List.of(
                after.operations(kind) - before.operations(kind),
                after.operations(kind, tier) - before.operations(kind, tier),
                after.bytes(kind, tier) - before.bytes(kind, tier)))
        .as("%s: operations, those in %s, and their bytes", what, tier)
        .containsExactly(1L, 1L, (long) length);
  }

  @OnEachTransport
  void sendsEveryLengthInEveryForm(Rig rig) {
    Endpoint endpoint = rig.connect();
    Capabilities limits = endpoint.capabilities();
    List<Integer> lengths = Sweeps.lengths(limits, limits.window() - 32, limits.window());
    Region source = rig.local().allocate(Collections.max(lengths) + 16);
    rig.tell(side -> side.watch("hashes", side.endpoint().receive(255).map(Arrays::hashCode)));
    List<Integer> hashes = new ArrayList<>();
    for (int length : lengths) {
      for (Form form : Form.values()) {
        byte[] data = pattern(hashes.size(), length);
        hashes.add(Arrays.hashCode(data));
        Slice slice = source.slice(3, length);
        slice.put(0, data);
        Stats before = rig.stats();
        await(
            switch (form) {
              case ARRAY -> endpoint.send(255, data).doOnSuccess(done -> spoil(data));
              case VALUE ->
                  endpoint.send(255, Mono.just(data), ARRAYS).doOnSuccess(done -> spoil(data));
              case SLICE ->
                  endpoint.send(255, slice).doOnSuccess(done -> slice.put(0, new byte[length]));
            });
        if (form != Form.SLICE) {
          String what = "message of " + length + " bytes from " + form;
          assertCounted(before, rig.stats(), Kind.SEND, form.tier(rig, length), length, what);
        }
      }
    }
    int count = hashes.size();
    List<?> received = rig.ask(side -> side.probe("hashes").awaitValues(count));
    assertThat(received).isEqualTo(hashes);
    long arrived =
        rig.ask(side -> onLoop(side.endpoint(), side.endpoint()::stats).bytes(Kind.RECEIVE));
    assertThat(arrived).isEqualTo(rig.stats().bytes(Kind.SEND));
  }

  @OnEachTransport
  void gathersAndScattersListsOfAnyLength(Rig rig) {
    Endpoint endpoint = rig.connect();
    int limit = endpoint.capabilities().maxGather();
    int longest = Scale.of(300, 50);
    RemoteRegion remote = rig.attach((3L * limit + 8) * longest);
    for (int count :
        Scale.SLOW ? List.of(limit, limit + 1) : List.of(2, limit, limit + 1, 3 * limit + 5)) {
      Slice[] slices = Sweeps.scattered(rig.local(), count, longest);
      int size = Sweeps.size(slices);
      byte[] data = pattern(count, size);
      Sweeps.write(slices, data);
      await(remote.put(1, slices));
      rig.tell(
          side ->
              side.watch(
                  "returned",
                  side.endpoint()
                      .receive(0)
                      .next()
                      .flatMap(message -> side.endpoint().send(0, message))));
      await(endpoint.send(0, slices));
      Sweeps.write(slices, new byte[size]);
      Payloads.assertSame(rig.ask(side -> side.region().slice(1, size).toArray()), data, "put");

      await(remote.get(1, slices));
      Payloads.assertSame(Sweeps.read(slices), data, "get");

      Sweeps.write(slices, new byte[size]);

      assertThat(await(endpoint.receiveInto(0, slices))).isEqualTo(size);
      Payloads.assertSame(Sweeps.read(slices), data, "message");
    }
  }

  @OnEachTransport
  void refusesAnEmptyGatherList(Rig rig) {
    Endpoint endpoint = rig.connect();
    RemoteRegion remote = rig.attach(8);
    Slice[] none = {};
    assertFails(remote.put(0, none), Reason.INVALID_ARGUMENT);
    assertFails(remote.get(0, none), Reason.INVALID_ARGUMENT);
    assertFails(endpoint.send(0, none), Reason.INVALID_ARGUMENT);
    assertFails(endpoint.receiveInto(0, none), Reason.INVALID_ARGUMENT);
    rig.roundTrip();
  }

  @OnEachTransport
  void getsOnAfterAChildProcessHasStarted(Rig rig) {
    rig.connect();
    int size = 64 * KIB;
    RemoteRegion remote = rig.attach(side -> side.regionOf(pattern(1, size)));
    Region target = rig.local().allocate(size);
    await(remote.get(0, target));
    Payloads.assertSame(target.toArray(), pattern(1, size), "the first get");

    String inherited = Commands.run(List.of("ls", "-l", "/proc/self/fd"));
    assertThat(inherited).doesNotContain("socket:", "memfd:", "infiniband");
    target.put(0, new byte[size]);
    rig.tell(
        side -> {
          Commands.run(List.of("true"));
          side.region().put(0, pattern(2, size));
        });

    await(remote.get(0, target));
    Payloads.assertSame(target.toArray(), pattern(2, size), "the second get");
  }

  @OnEachTransport
  void theListeningSidePutsAndGetsToo(Rig rig) {
    rig.connect();
    int size = 100_001;
    Region region = rig.local().regionOf(pattern(1, size));
    long key = region.key();
    rig.tell(
        side -> {
          RemoteRegion remote = await(side.endpoint().attach(key));
          Payloads.assertSame(await(remote.get(0, size)), pattern(1, size), "get");
          await(remote.put(0, side.regionOf(pattern(2, size))));
        });
    Payloads.assertSame(region.toArray(), pattern(2, size), "put");
  }
}

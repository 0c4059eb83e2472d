package io.penstock.test.verbs.guest;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Payloads.assertSame;
import static io.penstock.test.harness.Payloads.pattern;
import static io.penstock.test.harness.Payloads.text;
import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.eventually;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import io.penstock.RemoteRegion;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.verbs.Datagram;
import io.penstock.verbs.Datagrams;
import io.penstock.verbs.MulticastReceiver;
import io.penstock.verbs.Signals;
import java.util.List;

/** Addresses, ports and libraries that are there, or are not. */
class NetworkCases {
  private static final Settings VERBS_THEN_TCP = builder -> builder.transports("verbs", "tcp");

  @OnEachTransport(Mode.VERBS)
  void connectsOverIpv6(Rig rig) {
    Settings sourceAddress = builder -> builder.rdmaDevice("2001:db8::1");
    for (Settings settings : List.of(Settings.DEFAULT, sourceAddress)) {
      String address = rig.peer().serve(Mode.VERBS, settings, "[2001:db8::1]:0");
      rig.start(settings);
      rig.local().connect(address);
      RemoteRegion remote = rig.attach(20_000);

      await(remote.put(0, pattern(6, 20_000)));

      assertSame(await(remote.get(0, 20_000)), pattern(6, 20_000), "the region");
      assertThat(Guest.shell("rdma resource show cm_id")).contains("dst-addr 2001:db8::1");
    }
  }

  @OnEachTransport(Mode.VERBS)
  void datagramsAndSignalsTravelOverIpv6ButRoceHasNoSuchGroups(Rig rig) {
    String host = "2001:db8::1";
    Node node = rig.start(builder -> builder.secret(utf8("the tests' secret")));
    Datagrams from = await(Datagrams.bind(node, host));
    Datagrams to = await(Datagrams.bind(node, host));
    await(from.send(to.address(), 1, pattern(6, from.maxMessageSize())));
    Datagram datagram = await(to.receive(1).next());
    assertSame(datagram.message(), pattern(6, from.maxMessageSize()), "the datagram");
    assertThat(datagram.sender()).isEqualTo(from.address()).startsWith("[2001:db8:");

    Signals signals = await(Signals.bind(node, host));
    await(signals.send(signals.address(), 2, utf8("six")));
    assertThat(text(await(signals.receive(2).next()).message())).isEqualTo("six");

    assertThat(assertFails(MulticastReceiver.join(node, "ff05::7e57", host), Reason.UNSUPPORTED))
        .contains("RoCE v2", "IPv4");
  }

  @OnEachTransport(Mode.VERBS)
  void aPortThatIsDownMeansFallbackOrAFailureThatSaysSo(Rig rig) {
    String address = rig.peer().serve(Mode.VERBS, VERBS_THEN_TCP, "127.0.0.1:0");
    Node pinned = rig.start(Settings.DEFAULT);
    Guest.shell("ip link set roce0 down");
    try {
      eventually(
          () ->
              assertThat(pinned.transports().get(0).details().get("rxe0 port 1"))
                  .startsWith("DOWN"));
      assertThat(assertFails(pinned.connect(address), Reason.TRANSPORT_UNAVAILABLE))
          .contains("no active RDMA port", "rxe0 port 1 is DOWN");
      rig.start(VERBS_THEN_TCP);
      assertThat(rig.local().connect(address).transport()).isEqualTo("tcp");
    } finally {
      Guest.shell("ip link set roce0 up; ip address replace 2001:db8::1/64 dev roce0 nodad");
      until(
          "the port's addresses",
          () -> {
            String gids = Guest.shell("cat /sys/class/infiniband/rxe0/ports/1/gids/[0-4]");
            return gids.contains("ffff:c000:0201") && gids.contains("2001:0db8");
          });
    }
    assertThat(rig.local().connect(address).transport()).isEqualTo("verbs");
  }

  @OnEachTransport(Mode.VERBS)
  void acrossNetworkNamespacesTcpTakesOverBeforeTheDeadline(Rig rig) {
    Guest.shell(
        """
        ip netns add far
        ip link add near0 type veth peer name far0 netns far
        ip address add 198.51.100.1/24 dev near0
        ip link set near0 up
        ip -n far address add 198.51.100.2/24 dev far0
        ip -n far link set far0 up
        ip -n far route add default via 198.51.100.1
        """);
    try {
      Peer far = rig.useOwnPeer(List.of("nsenter", "--net=/run/netns/far"));
      String there = far.serve(Mode.VERBS, VERBS_THEN_TCP, "198.51.100.2:0");
      boolean hasDevice = far.ask(side -> side.node().transports().get(0).isUsable());
      assertThat(hasDevice).isTrue();
      Node pinned = rig.start(Settings.DEFAULT);
      assertThat(assertFails(pinned.connect(there), Reason.TRANSPORT_UNAVAILABLE))
          .contains("no active RDMA port has a usable IP address");

      rig.start(VERBS_THEN_TCP);
      assertThat(rig.local().connect(there).transport()).isEqualTo("tcp");
      rig.roundTrip();
      String here = rig.local().listen(Scale.anyPort());
      String chosen = far.ask(side -> side.connect(here).transport());

      assertThat(chosen).isEqualTo("tcp");
      assertThat(far.logLines()).anyMatch(line -> line.contains("RDMA_CM_EVENT_"));
    } finally {
      Guest.shell("ip netns delete far");
    }
  }

  @OnEachTransport(Mode.VERBS)
  void withoutADeviceOrWithoutTheLibraryVerbsIsJustUnavailable(Rig rig) {
    String hide =
        """
        mount --bind /dev/null "$(realpath /usr/lib/*/libibverbs.so.1)"
        mount -t tmpfs none /sys/class/infiniband_verbs
        exec "$@"
        """;
    Guest.require();
    Peer bare = rig.useOwnPeer(List.of("unshare", "--mount", "sh", "-ec", hide, "sh"));
    Peer.Call<String> problem =
        side -> side.start(Mode.VERBS, VERBS_THEN_TCP).transports().get(0).problem().orElseThrow();

    assertThat(bare.ask(problem)).contains("no RDMA device", "rdma link add");
    bare.tell(side -> Guest.shell("umount /sys/class/infiniband_verbs"));
    assertThat(bare.ask(problem)).contains("cannot load libibverbs.so.1", "install rdma-core");

    String address = rig.serve(VERBS_THEN_TCP);
    Node pinned = rig.start(Settings.DEFAULT);
    assertThat(assertFails(pinned.connect(address), Reason.TRANSPORT_UNAVAILABLE))
        .contains("libibverbs");
    rig.start(VERBS_THEN_TCP);
    assertThat(rig.local().connect(address).transport()).isEqualTo("tcp");
  }
}

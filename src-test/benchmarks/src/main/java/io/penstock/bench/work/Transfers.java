package io.penstock.bench.work;

import static java.util.Objects.requireNonNull;

import io.penstock.Kind;
import io.penstock.Operation;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.Slice;

/**
 * Puts or gets through {@code submit}. The initiator counts completions, and the side that the
 * bytes went to checks them after the round, whose content differs from that of every other round.
 */
enum Transfers {
  LARGE_PUTS(Kind.PUT, Content.LARGE, 1),
  LARGE_GETS(Kind.GET, Content.LARGE, 1),
  SMALL_PUTS(Kind.PUT, Content.SMALL, 64),
  SHARED_PUTS(Kind.PUT, Content.SMALL, 64);

  private static final long KEY = 7;

  private final Kind kind;
  private final int size;
  private final int slots;

  Transfers(Kind kind, int size, int slots) {
    this.kind = kind;
    this.size = size;
    this.slots = slots;
  }

  Side.Server owner(Site site) {
    return new Owner(site);
  }

  Side initiator(Site site, String address) {
    return new Initiator(site, address);
  }

  /** Leaves a gap after each slot, so that no two operations can be merged into one copy. */
  private long offset(int slot) {
    return 2L * size * slot;
  }

  private long regionSize() {
    return offset(slots - 1) + size;
  }

  private void fillSlots(Region region, Round round) {
    for (int slot = 0; slot < slots; slot++) {
      Content.fill(region.slice(offset(slot), size), round.first() + slot);
    }
  }

  private void verifySlots(Region region, Round round) {
    for (int slot = 0; slot < Math.min(slots, round.count()); slot++) {
      Content.verify(region.slice(offset(slot), size), round.first() + slot, 0, size);
    }
  }

  private final class Owner extends PenstockSide.Listening {
    private final Region region;

    Owner(Site site) {
      super(site);
      region =
          Transfers.this == SHARED_PUTS
              ? node.allocate(regionSize(), RegionOption.key(KEY), RegionOption.shared())
              : node.allocate(regionSize(), RegionOption.key(KEY));
    }

    @Override
    public void prepare(Round round) {
      super.prepare(round);
      if (kind == Kind.GET) {
        fillSlots(region, round);
      }
    }

    @Override
    void verify(Round round) {
      if (kind == Kind.PUT) {
        verifySlots(region, round);
      }
    }
  }

  private final class Initiator extends PenstockSide.Connecting {
    private final Region region;
    private final Operation[] operations = new Operation[slots];

    Initiator(Site site, String address) {
      super(site, address);
      boolean mustBeDirect = Transfers.this != SHARED_PUTS && !site.transport().equals("tcp");
      if (mustBeDirect && endpoint.capabilities().isRelayed(kind)) {
        throw new IllegalStateException(
            kind + " is relayed here: " + endpoint.capabilities().relayReason(kind).orElse(""));
      }
      region = node.allocate(regionSize());
      RemoteRegion remote = requireNonNull(endpoint.attach(KEY).block());
      for (int slot = 0; slot < slots; slot++) {
        Slice local = region.slice(offset(slot), size);
        operations[slot] =
            kind == Kind.PUT
                ? Operation.put(remote, offset(slot), local)
                : Operation.get(remote, offset(slot), local);
      }
    }

    @Override
    public void prepare(Round round) {
      super.prepare(round);
      if (kind == Kind.PUT) {
        fillSlots(region, round);
      }
    }

    @Override
    public void run(Round round) {
      await(submit(operations, round.count()).then(endpoint.flush()));
    }

    @Override
    void verify(Round round) {
      tally.verify(round);
      if (kind == Kind.GET) {
        verifySlots(region, round);
      }
    }
  }
}

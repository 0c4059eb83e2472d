package io.penstock.test.tck;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.penstock.Endpoint;
import io.penstock.RemoteRegion;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.reactivestreams.Publisher;
import org.reactivestreams.tck.PublisherVerification;
import org.reactivestreams.tck.TestEnvironment;
import org.testng.SkipException;

/**
 * Runs the Reactive Streams TCK, with the peer in another process. The TCK is written for TestNG,
 * and skips an optional rule that is broken; here its methods run under JUnit, and such a skip is a
 * failure. Only rules that need more elements than a publisher can have are left out.
 */
@Tag("once")
@Tag("slow")
class ReactiveStreamsTckTest {
  private static final long QUIET_MILLIS = 15;
  private static final long POLL_MILLIS = 5;

  /** How long the TCK lets a cancel take effect before it collects garbage, only once. */
  private static final long DROP_REFERENCES_MILLIS = 300;

  private Rig rig;

  @TestFactory
  Stream<DynamicNode> publishersFollowTheSpecification() {
    return Mode.selected().stream()
        .filter(mode -> mode != Mode.CMA_DENIED && (mode != Mode.TLS || Scale.LONG))
        .flatMap(mode -> Subject.all().stream().map(subject -> rules(mode, subject)));
  }

  private DynamicNode rules(Mode mode, Subject subject) {
    List<DynamicNode> steps = new ArrayList<>();
    steps.add(DynamicTest.dynamicTest("connects", () -> connect(mode)));
    List<Method> rules =
        Arrays.stream(PublisherVerification.class.getMethods())
            .filter(method -> method.isAnnotationPresent(org.testng.annotations.Test.class))
            .filter(method -> applies(method, subject))
            .sorted(Comparator.comparing(Method::getName))
            .toList();
    assertThat(rules).hasSizeGreaterThanOrEqualTo(subject.maxElements() == 1 ? 8 : 20);
    for (Method rule : rules) {
      steps.add(
          DynamicTest.dynamicTest(
              rule.getName(), () -> check(rule, new Verification(rig, subject))));
    }
    steps.add(
        DynamicTest.dynamicTest(
            "leaks nothing",
            () -> {
              rig.local().endpoints().forEach(Endpoint::close);
              rig.close();
            }));
    return DynamicContainer.dynamicContainer(subject.name() + " on " + mode, steps);
  }

  private void connect(Mode mode) {
    rig = Rig.open(mode);
    rig.connect(Settings.DEFAULT, Subject.PEER);
    rig.local().keep(RemoteRegion.class, rig.attach(8));
  }

  private static boolean applies(Method rule, Subject subject) {
    String name = rule.getName();
    boolean needsFailure = name.contains("spec104") || name.contains("mayRejectCalls");
    return !name.startsWith("untested_")
        && (subject.repeats() || !name.contains("spec111"))
        && (subject.failed() != null || !needsFailure)
        && !needsMoreElements(rule, subject);
  }

  /** Asks the TCK by a dry run: it says so before it wants a publisher, of which there is none. */
  private static boolean needsMoreElements(Method rule, Subject subject) {
    Subject none = new Subject(subject.name(), subject.maxElements(), false, null, null);
    Throwable outcome = catchThrowable(() -> check(rule, new Verification(null, none)));
    return outcome instanceof SkipException && outcome.getMessage().contains("required elements");
  }

  private static void check(Method rule, Verification verification) throws Throwable {
    verification.setUp();
    try {
      rule.invoke(verification);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }

  private static final class Verification extends PublisherVerification<Object> {
    private final Rig rig;
    private final Subject subject;

    Verification(Rig rig, Subject subject) {
      super(
          new TestEnvironment(Scale.TIMEOUT.toMillis(), QUIET_MILLIS, POLL_MILLIS),
          DROP_REFERENCES_MILLIS);
      this.rig = rig;
      this.subject = subject;
    }

    @Override
    public Publisher<Object> createPublisher(long elements) {
      return subject.publisher().apply(rig, elements)::subscribe;
    }

    @Override
    public Publisher<Object> createFailedPublisher() {
      return subject.failed().apply(rig)::subscribe;
    }

    @Override
    public long maxElementsFromPublisher() {
      return subject.maxElements();
    }
  }
}

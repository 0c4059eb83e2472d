package io.penstock.samples.webflux;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.WindowType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chromium.ChromiumNetworkConditions;
import org.openqa.selenium.interactions.Actions;

@Tag("once")
class PageTest {
  /** Counts the pixels in the top quarter of a chart that have the colour of its line. */
  private static final String COUNT_HIGH_PIXELS =
      """
      const canvas = document.getElementById('pending-chart');
      const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height / 4);
      return data.filter((red, i) => i % 4 == 0 && data[i + 3] > 200 && red > data[i + 2] + 100).length;
      """;

  /** Keeps every text that the badge shows from now on. */
  private static final String RECORD_LINKS =
      """
      const badge = document.getElementById('link');
      window.links = new Set();
      new MutationObserver(() => links.add(badge.textContent)).observe(badge, {childList: true});
      """;

  private static ChromeDriver browser;

  private static Deployment sample;
  private static Http http;

  @BeforeAll
  static void startBrowser() throws IOException {
    sample =
        new Deployment(
            Jvm.JAR,
            "--penstock.blobs.max-size=" + SmallStore.MAX_SIZE,
            "--penstock.blobs.capacity=" + SmallStore.CAPACITY);
    http = sample.http;
    browser = Browser.start();
  }

  @AfterAll
  static void stopBrowser() {
    try {
      browser.quit();
    } finally {
      sample.close();
    }
  }

  @BeforeEach
  void openPage() {
    browser.get(http.url());
    awaitLink("Engine connected over ");
  }

  @AfterEach
  void leavePage() throws Exception {
    browser.get("about:blank");
    http.clearAndAwaitIdle();
  }

  @Test
  void theSliderHoldsTheEngineBack() {
    WebElement slider = browser.findElement(By.id("speed"));
    slider.sendKeys(Keys.HOME);
    assertThat(text("speed-text")).isEqualTo("paused");
    Wait.patiently().until(() -> number("rate") == 0 && number("pending") == 256);
    assertThat((Long) browser.executeScript(COUNT_HIGH_PIXELS)).isPositive();
    long refused = number("refused");
    assertThat(refused).isGreaterThanOrEqualTo(256);

    slider.sendKeys(Keys.RIGHT, Keys.RIGHT, Keys.RIGHT, Keys.RIGHT);
    assertThat(text("speed-text")).isEqualTo("200 messages/s");
    Wait.patiently().until(() -> number("refused") > refused + 200);
    Wait.patiently()
        .during(Duration.ofMillis(500))
        .untilAsserted(() -> assertThat(number("rate")).isBetween(50L, 350L));

    slider.sendKeys(Keys.END);
    Wait.patiently().until(() -> number("rate") > 400 && number("pending") == 0);
  }

  @Test
  void loadsNothingFromElsewhereAndLogsNoError() {
    browser.manage().logs().get("browser"); // Forgets what other tests caused.
    openPage();
    Wait.patiently().until(() -> text("usage").contains("32 MiB"));
    assertThat(requested())
        .isNotEmpty()
        .allSatisfy(url -> assertThat(url).startsWith(http.url() + "/"));
    assertThat(browser.manage().logs().get("browser").getAll()).isEmpty();
  }

  @Test
  void showsANameAsText() throws Exception {
    String name = "<img src=x onerror=alert(1)><b>\"bold\"</b> &amp; #?";
    http.put(Http.pathOf(name), Http.bytes(2048));
    Wait.patiently().until(() -> text("blobs").contains("2 KiB"));
    WebElement link = browser.findElement(By.cssSelector("#blobs a"));
    assertThat(link.getText()).isEqualTo(name);
    assertThat(browser.findElements(By.cssSelector("#blobs img, #blobs b"))).isEmpty();
    assertThat(http.get("/" + link.getDomAttribute("href")).body()).isEqualTo(Http.bytes(2048));

    browser.findElement(By.cssSelector("#blobs button")).click();
    pointAway();
    Wait.patiently().until(() -> text("blobs").isEmpty());
    assertThat(http.status().blobs()).isZero();
  }

  @Test
  void saysWhatCameOfEachFileAndSendsNoneThatIsTooLarge(@TempDir Path folder) throws Exception {
    http.put("/blobs/old", Http.bytes(1));
    Path large = Files.write(folder.resolve("large"), Http.bytes(SmallStore.MAX_SIZE + 1));
    Path badName = Files.write(folder.resolve("bad\u007fname"), Http.bytes(1));
    Path small = Files.write(folder.resolve("small one"), Http.bytes(1000));
    Path old = Files.write(folder.resolve("old"), Http.bytes(2));
    browser
        .findElement(By.id("upload"))
        .sendKeys(large + "\n" + badName + "\n" + small + "\n" + old);
    Wait.patiently().until(() -> text("blob-message").contains("Replaced old"));
    assertThat(text("blob-message"))
        .contains("penstock.blobs.max-size", "control characters", "Uploaded small one");
    assertThat(http.get("/blobs/small%20one").body()).isEqualTo(Http.bytes(1000));
    assertThat(requested())
        .anyMatch(url -> url.endsWith("/old"))
        .noneMatch(url -> url.endsWith("/large"));
  }

  @Test
  void showsTheProgressOfASlowUpload(@TempDir Path folder) throws Exception {
    var slow = new ChromiumNetworkConditions();
    slow.setUploadThroughput(Http.MIB);
    browser.setNetworkConditions(slow);
    try {
      browser
          .findElement(By.id("upload"))
          .sendKeys(Files.write(folder.resolve("slow"), Http.bytes(8 * Http.MIB)).toString());
      Wait.patiently()
          .until(
              () ->
                  (Boolean)
                      browser.executeScript(
                          "const at = document.querySelector('progress')?.position; return at > 0 && at < 1"));
    } finally {
      browser.deleteNetworkConditions();
    }
    Wait.patiently().until(() -> text("blob-message").equals("Uploaded slow"));
  }

  @Test
  void furtherClicksOnDeleteDeleteNothingElse() throws Exception {
    putAndAwait("a", "b", "c");
    new Actions(browser).doubleClick(deleteButton("a")).perform();
    Wait.patiently().until(() -> text("usage").startsWith("2 in"));
    new Actions(browser).click().perform();
    http.put("/blobs/d", Http.bytes(1));
    Wait.patiently().until(() -> names().contains("d"));
    pointAway();
    Wait.patiently().until(() -> names().equals(List.of("b", "c", "d")));
  }

  @Test
  void theFocusSurvivesChangesOfTheList() throws Exception {
    putAndAwait("b", "c");
    pointAway();
    WebElement button = deleteButton("b");
    browser.executeScript("arguments[0].focus()", button);
    putAndAwait("a");
    assertThat(browser.switchTo().activeElement()).isEqualTo(button);
    button.sendKeys(Keys.ENTER);
    Wait.patiently().until(() -> names().equals(List.of("a", "c")));
    assertThat(browser.switchTo().activeElement().getText()).isEqualTo("c");
  }

  @Test
  void everyBlobCanBeReached() throws Exception {
    for (int n = 100; n <= 200; n++) {
      http.put("/blobs/" + n, Http.bytes(1));
    }
    WebElement more = browser.findElement(By.id("more"));
    Wait.patiently().until(more::isDisplayed);
    assertThat(names()).hasSize(100);
    more.click();
    Wait.patiently().until(() -> names().size() == 101);
    browser.findElement(By.id("prefix")).sendKeys("2");
    Wait.patiently().until(() -> names().equals(List.of("200")));
  }

  @Test
  void theSeventhWindowWorksLikeTheFirst() throws Exception {
    String first = browser.getWindowHandle();
    try {
      for (int window = 2; window <= 7; window++) {
        browser.switchTo().newWindow(WindowType.WINDOW);
        openPage();
      }
      assertThat(http.status().endpoints()).isEqualTo(8);
      putAndAwait("a");
    } finally {
      for (String window : browser.getWindowHandles()) {
        if (!window.equals(first)) {
          browser.switchTo().window(window).close();
        }
      }
      browser.switchTo().window(first);
    }
  }

  @Test
  void aPausedEngineShowsAsSuch() throws Exception {
    String pid = Long.toString(sample.engine.handle().pid());
    Command.run("kill", "-STOP", pid);
    try {
      awaitLink("Engine or gateway not answering");
      assertThat(text("rate")).isEqualTo("–");
      Wait.patiently().until(() -> text("usage").contains("out of date"));
    } finally {
      Command.run("kill", "-CONT", pid);
    }
    awaitLink("Engine connected");
    Wait.patiently().until(() -> text("usage").startsWith("0 in"));
  }

  @Test
  void aStoppedEngineIsNamedAndItsErrorsEndWithItsReturn() throws Exception {
    putAndAwait("a");
    browser.executeScript(RECORD_LINKS);
    sample.engine.handle().destroy();
    sample.engine.awaitExit();
    try {
      awaitLink("Engine down");
      assertThat(browser.executeScript("return [...links].join()"))
          .asString()
          .doesNotContain("pages");
      deleteButton("a").click();
      Wait.patiently().until(() -> text("blob-message").contains("failed: the engine is down"));

    } finally {
      sample.startEngine();
    }
    awaitLink("Engine connected");
    Wait.patiently().until(() -> text("blob-message").contains("The store is back"));
    assertThat(browser.findElements(By.className("failed"))).isEmpty();
  }

  private static void awaitLink(String start) {
    Wait.patiently().until(() -> text("link").startsWith(start));
  }

  private static void putAndAwait(String... names) throws Exception {
    for (String name : names) {
      http.put(Http.pathOf(name), Http.bytes(1));
    }
    Wait.patiently().until(() -> names().containsAll(List.of(names)));
  }

  private static WebElement deleteButton(String name) {
    return browser.findElement(By.cssSelector("[aria-label='Delete " + name + "']"));
  }

  private static void pointAway() {
    new Actions(browser).moveToElement(browser.findElement(By.id("usage"))).perform();
  }

  private static List<String> names() {
    return strings("return [...document.querySelectorAll('#blobs a')].map(a => a.textContent)");
  }

  private static List<String> requested() {
    return strings("return performance.getEntriesByType('resource').map(e => e.name)");
  }

  private static List<String> strings(String script) {
    return ((List<?>) browser.executeScript(script)).stream().map(String::valueOf).toList();
  }

  private static String text(String id) {
    return browser.findElement(By.id(id)).getText();
  }

  private static long number(String id) {
    return Long.parseLong(text(id).replace(",", ""));
  }
}

/** What both processes need: settings, the node bean and two small operators. */
@NullMarked
package io.penstock.samples.webflux.common;

import org.jspecify.annotations.NullMarked;

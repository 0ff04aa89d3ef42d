# Builds and tests the Android SDK without Gradle. `make android` in the folder above installs the tools, and runs this.
SHELL := bash
.DELETE_ON_ERROR:
.NOTPARALLEL:
ROOT := $(abspath ..)
OUT := $(ROOT)/.build/android
TOOLS := $(ROOT)/.build/kotlin
KOTLIN := $(TOOLS)/libexec/kotlin/lib
DEBIAN := /usr/share/java
LATCHKEY_BINARY ?= $(ROOT)/.build/debug/latchkey
LATCHKEY_VECTORS ?= $(ROOT)/../shared/vectors
export LATCHKEY_BINARY LATCHKEY_VECTORS

# These programs end before the optimising compiler would pay for itself.
QUICK := -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
KOTLINC := JAVA_OPTS="-Xmx1g $(QUICK)" $(TOOLS)/libexec/kotlin/bin/kotlinc -Werror
KTLINT := java $(QUICK) -jar $(TOOLS)/libexec/ktlint/ktlint-cli-all.jar --relative
FOR_ANDROID := -Xjdk-release=1.8
COROUTINES := $(KOTLIN)/kotlinx-coroutines-core-jvm.jar
# Android's own org.json.
JSON := $(DEBIAN)/com.android.json.jar
OKHTTP := $(DEBIAN)/okhttp.jar $(DEBIAN)/okio.jar
TEST_LIBRARIES := $(addprefix $(DEBIAN)/,junit4.jar hamcrest.jar bcprov.jar bcpkix.jar bcutil.jar core.jar) \
	$(addprefix $(KOTLIN)/,kotlin-stdlib.jar kotlin-test.jar kotlin-test-junit.jar) $(COROUTINES) $(JSON) $(OKHTTP)
path = $(subst $() ,:,$(strip $1))
# With the folders, so that a removed file is noticed.
sources = $(shell find $1 -type d -o -name '*.kt')

# The newest android.jar of an SDK, if it has API 34. Otherwise stubs, which lack the calls in stand-ins/platform.
SDK_JAR := $(lastword $(sort $(wildcard $(foreach level,3[4-9] [4-9][0-9],$(ANDROID_HOME)/platforms/android-$(level)*/android.jar))))
MAKE_STUBS := $(ROOT)/../shared/android/make-stubs
PLATFORM := $(or $(SDK_JAR),$(OUT)/api-34.jar $(OUT)/stubs.jar)

TESTS ?= $(basename $(notdir $(shell find core/src/test -name '*Test.kt')))

.PHONY: all lint format test platform

all: lint test platform

lint:
	$(KTLINT)

format:
	$(KTLINT) --format

test: $(OUT)/tests.jar
	java -Dlatchkey.root=$(ROOT) -XX:+UseSerialGC -cp $(call path,$< $(OUT)/core.jar $(TEST_LIBRARIES)) \
		org.junit.runner.JUnitCore $(addprefix latchkey.,$(TESTS))

ifneq ($(SDK_JAR)$(wildcard $(MAKE_STUBS)),)
platform: $(OUT)/latchkey.aar $(OUT)/sample.jar $(OUT)/sample-resources.apk
else
# Debian and conda-forge have no such SDK. Only `make test` goes on without one.
platform:
	@echo "Skipped Android's layer, the sample and the .aar: set ANDROID_HOME to an SDK that has API 34 or later." >&2
	@$(if $(MAY_LACK_PLATFORM),true,false)
endif

# The core is compiled without the platform, so that it cannot come to depend on it.
$(OUT)/core.jar: $(call sources,core/src/main)
	$(KOTLINC) $(FOR_ANDROID) -Xexplicit-api=strict -module-name latchkey-core -cp $(COROUTINES):$(JSON) core/src/main -d $@

$(OUT)/library.jar: $(call sources,library/src) $(OUT)/core.jar $(PLATFORM)
	$(KOTLINC) $(FOR_ANDROID) -Xexplicit-api=strict -module-name latchkey-android \
		-cp $(call path,$(filter %.jar,$^) $(COROUTINES)) library/src/main -d $@

$(OUT)/sample.jar: $(call sources,sample/src stand-ins/libraries) $(OUT)/core.jar $(OUT)/library.jar $(PLATFORM)
	$(KOTLINC) $(FOR_ANDROID) -cp $(call path,$(filter %.jar,$^) $(COROUTINES) $(OKHTTP)) \
		sample/src/main stand-ins/libraries -d $@

# The tests also run the sample's OkHttp code.
$(OUT)/tests.jar: $(call sources,core/src/test sample/src/main/kotlin/okhttp) stand-ins/libraries/OkHttp.kt $(OUT)/core.jar
	$(KOTLINC) -Xfriend-paths=$(OUT)/core.jar -cp $(call path,$(OUT)/core.jar $(TEST_LIBRARIES)) $(filter %.kt,$^) -d $@

$(OUT)/stubs.jar: $(wildcard $(dir $(MAKE_STUBS))*)
	@mkdir -p $(OUT)
	python3 $(MAKE_STUBS) $@

$(OUT)/api-34.jar: $(wildcard stand-ins/platform/*.java) $(OUT)/stubs.jar
	rm -rf $(OUT)/api-34
	javac --release 8 -Werror -cp $(OUT)/stubs.jar -d $(OUT)/api-34 $(filter %.java,$^)
	jar --create --file $@ -C $(OUT)/api-34 .

# Gradle takes a manifest's package from its build file, and aapt2 wants it in the manifest.
with_package = sed 's/<manifest /<manifest package="$1" /' $2

$(OUT)/sample-resources.apk: sample/src/main/AndroidManifest.xml sample/src/main/res/values/strings.xml
	@mkdir -p $(OUT)
	$(call with_package,com.example.app,$<) > $(OUT)/sample-manifest.xml
	aapt2 compile --dir sample/src/main/res -o $(OUT)/sample-resources.zip
	aapt2 link --manifest $(OUT)/sample-manifest.xml -I /usr/share/android-framework-res/framework-res.apk -o $@ \
		$(OUT)/sample-resources.zip

$(OUT)/latchkey.aar: $(OUT)/core.jar $(OUT)/library.jar library/src/main/AndroidManifest.xml
	rm -rf $(OUT)/aar && mkdir -p $(OUT)/aar/classes $(OUT)/aar/package
	cd $(OUT)/aar/classes && jar --extract --file $(OUT)/core.jar && jar --extract --file $(OUT)/library.jar
	jar --create --no-manifest --file $(OUT)/aar/package/classes.jar -C $(OUT)/aar/classes .
	$(call with_package,latchkey.android,library/src/main/AndroidManifest.xml) | \
		sed '/<manifest /a\    <uses-sdk android:minSdkVersion="28" />' > $(OUT)/aar/package/AndroidManifest.xml
	touch $(OUT)/aar/package/R.txt
	jar --create --no-manifest --file $@ -C $(OUT)/aar/package .

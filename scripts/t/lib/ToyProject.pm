package ToyProject;

# A copy of the project's scripts, pinned to a toy PostgreSQL that builds in a
# moment, with two patches.  Its makefile fails in the ways the real one does.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use File::Find qw(find);
use File::Temp ();
use Uncontended::Sys::Command;
use Uncontended::Sys::Files     qw(make_dir read_file sha256_file write_file);
use Uncontended::Stack::Project qw(root);
use Uncontended::Sys::Run       qw(run try_run);

Uncontended::Sys::Command::clean_environment();

my %release = (
	'configure.ac' => "AC_INIT([PostgreSQL], [18.6], [x], [], [y])\n",
	'configure' => <<'END',
#!/bin/sh
src=$(dirname "$0")
case "$*" in *--no-such*) echo "unrecognized options"; exit 1 ;; esac
test ! -e "$src/config.status" || { echo "configured in place"; exit 1; }
echo "$*" > options
mkdir -p src/backend/tcop
printf 'generated-headers submake-libpgport:\nall:\n\tgrep -o "profile-[gu][a-z]*" ../../guided.mk | uniq >> ../../passes\n' > src/backend/Makefile
echo "src = $src" | cat - "$src/rules.mk" > GNUmakefile
END
	'rules.mk' => <<'END',
VPATH = $(src)
prefix = $(DESTDIR)/usr/local/pg-uncontended
world-bin: one.o two.o
	test $(MAKELEVEL) = 0 && test -z "$$PGHOST$$PGDATA"
%.o: src/%.c src/toy.h
	echo $@ >> compiled
	if test -n "$$TOY_KILL"; then : > $@; kill -9 $$TOY_KILL `ps -o ppid= -p $$PPID` $$PPID; fi
	@grep warning: $< || :
	! grep BROKEN $< && cat $^ > $@
install-world-bin:
	mkdir -p $(prefix)/bin && cat one.o two.o options > $(prefix)/bin/postgres
	chmod +x $(prefix)/bin/postgres
	mkdir -p $(prefix)/lib/postgresql/pgxs/src
	printf 'SHELL = /bin/sh\nTAR = %s\nabs_top_srcdir = $(src)\n' `command -v tar` \
		> $(prefix)/lib/postgresql/pgxs/src/Makefile.global
END
	'config/prep_buildtree' => "exit 0\n",
	'src/toy.h' => "header\n",
	'src/one.c' => join('', map { "one $_\n" } 1 .. 20),
	'src/two.c' => join('', map { "two $_\n" } 1 .. 20));

sub patch_text ($name, $diff)
{
	return <<"END";
From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001
From: Toy <toy\@example.invalid>
Date: Thu, 1 Jan 2026 00:00:00 +0000
Subject: [PATCH] Change $name

Stack-patch: $name
---
$diff
END
}

sub line_change ($word)
{
	return join "\n", "diff --git a/src/$word.c b/src/$word.c",
	  "--- a/src/$word.c", "+++ b/src/$word.c", '@@ -9,3 +9,3 @@',
	  " $word 9", "-$word 10", "+$word patched", " $word 11";
}

my %patches = (
	'base/one' => line_change('one') . "\n" . <<'END' =~ s/\n\z//r,
diff --git a/src/new/file.c b/src/new/file.c
new file mode 100644
--- /dev/null
+++ b/src/new/file.c
@@ -0,0 +1 @@
+new
END
	'wal/two' => line_change('two'));

sub new ($class, $name = 'project')
{
	my $tmp = File::Temp->newdir(DIR => '/tmp');
	my $self = bless { tmp => $tmp, dir => "$tmp/$name" }, $class;

	chmod 0755, "$tmp";
	run([
			'cp', '-R',
			(map { root() . "/$_" } qw(scripts configure GNUmakefile)),
			make_dir($self->{dir})
		]);
	write_file($self->path("patches/$_.patch"), patch_text($_, $patches{$_}))
	  for keys %patches;
	write_file($self->path('patches/series'),
		"base/one.patch\nwal/two.patch\n");

	my $tarball = $self->pack_release($self->cached_tarball);
	write_file($self->path('patches/upstream'),
		"version = 18.6\nsha256 = " . sha256_file($tarball) . "\n");
	return $self;
}

sub DESTROY ($self)
{
	local ($?, $@) = (0, '');
	$self->make('clean') if -l $self->path('build/work');
	return;
}

sub tmp ($self)
{
	return "$self->{tmp}";
}

sub path ($self, $name)
{
	return "$self->{dir}/$name";
}

sub cached_tarball ($self)
{
	return $self->tmp . '/cache/pg-uncontended/postgresql-18.6.tar.bz2';
}

# An unpacked release, with some files replaced.
sub tree ($self, $name, %changes)
{
	my $dir = $self->tmp . "/$name";
	my %files = (%release, %changes);

	write_file("$dir/$_", $files{$_}) for keys %files;
	chmod 0755, "$dir/configure";
	return $dir;
}

sub pack_release ($self, $tarball, %changes)
{
	my $dir = $self->tree('postgresql', %changes);

	write_file($tarball, '');
	run([ 'tar', '-C', $self->tmp, '-cjf', $tarball, 'postgresql' ]);
	return $tarball;
}

# The same as a git checkout, whose owner has not told git a name.
sub checkout ($self, $name, %changes)
{
	my $dir = $self->tree($name, %changes);

	$self->git($dir, qw(init --quiet));
	$self->commit($dir, 'release');
	return $dir;
}

sub env ($self, %more)
{
	return (
		env => {
			HOME => $self->tmp,
			XDG_CACHE_HOME => $self->tmp . '/cache',
			GIT_CONFIG_NOSYSTEM => 1,
			(   map { $_ => undef }
				  qw(XDG_CONFIG_HOME EMAIL CC CFLAGS ONLY PGSRC MERGE TARBALL)
			),
			%more
		});
}

sub git ($self, $dir, @args)
{
	return run(
		[ qw(git -c user.name=Toy -c user.email=toy@example.invalid), @args ],
		dir => $dir,
		$self->env);
}

sub commit ($self, $dir, $message)
{
	$self->git($dir, qw(add --all));
	return $self->git($dir, qw(commit --quiet -m), $message);
}

# Returns "ok" or "failed", a line end, and all that the command printed.
sub command ($self, $command, %env)
{
	my ($ok, $out, $err) =
	  try_run($command, dir => $self->{dir}, $self->env(%env));

	return ($ok ? 'ok' : 'failed') . "\n$out$err";
}

sub make ($self, @args)
{
	return $self->command([ 'make', @args ]);
}

# A folder of stand-ins for programs, given as shell scripts.
sub stubs ($self, %scripts)
{
	my $dir = $self->tmp . '/stubs';

	for my $name (keys %scripts)
	{
		write_file("$dir/$name", "#!/bin/sh\n$scripts{$name}\n");
		chmod 0755, "$dir/$name";
	}
	return $dir;
}

sub replace ($self, $path, $old, $new)
{
	write_file($path, read_file($path) =~ s/\Q$old\E/$new/gr);
	return;
}

# Every name, mode and byte under a folder, but for git's own.
sub snapshot ($self, $dir)
{
	my %files;
	my $note = sub () {
		return $File::Find::prune = 1
		  if m{/\.git\z};    ## no critic (ProhibitPackageVars)
		$files{ substr $_, length $dir } =
		  (stat)[2] . (-f _ ? read_file($_) : '');
	};

	find({ wanted => $note, no_chdir => 1 }, $dir);
	return \%files;
}

1;

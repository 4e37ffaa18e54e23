package Uncontended::Server::Origin;

# A user's stopped cluster or base backup, which we only ever read, and the
# making of a copy that has no way back to it.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Cwd qw(realpath);
use Exporter 'import';
use Uncontended::Server::Config qw(start_options);
use Uncontended::Sys::Account   qw(give_to_runner);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Files     qw(make_dir names_in read_file read_if_there);
use Uncontended::Sys::Run       qw(run try_run);

our @EXPORT_OK =
  qw(check_origin config_places origin_config origin_files copy_origin running_server);

# What would make the copy a standby, hold its WAL, or lead out of its folder.
my %left_out = map { $_ => 1 }
  qw(postmaster.pid postmaster.opts standby.signal recovery.signal
  tablespace_map pg_replslot pg_wal log pg_log lost+found current_logfiles
  postgresql.conf postgresql.auto.conf pg_hba.conf pg_ident.conf);

# What a copy takes from its folder, besides its WAL.
sub origin_files ($dir)
{
	return grep { -d || -f && !-l }
	  map { "$dir/$_" } grep { !$left_out{$_} } names_in($dir);
}

# The lines of postmaster.pid, if the server that wrote it is running.
sub running_server ($dir)
{
	my @lines = split /\n/, read_if_there("$dir/postmaster.pid") // '';
	my ($pid) = ($lines[0] // '') =~ /\A-?(\d+)/ or return;

	return (read_if_there("/proc/$pid/comm") // '') =~
	  /\Apost(?:gres|master)/ ? @lines : ();
}

sub check_stopped ($dir)
{
	fail("a server is running in $dir",
		'Stop it, or name a backup made with pg_basebackup.')
	  if running_server($dir);
	return;
}

# The copy needs the WAL from its last checkpoint on, and replay would make a
# new tablespace where the original has it.
sub check_replay ($dir, $prefix)
{
	my $control = run([ "$prefix/bin/pg_controldata", $dir ]);
	my $label = read_if_there("$dir/backup_label") // '';
	my ($segment) = "$label$control" =~ /(?:\(file|REDO WAL file:) +(\w{24})/;

	fail(
		$label
		? "the backup in $dir has no WAL"
		: "the WAL of $dir is missing",
		"Put it in $dir/pg_wal, from segment $segment on, or take a backup with \"pg_basebackup -X stream\"."
	) if $segment && !-e "$dir/pg_wal/$segment";
	return if !$label && $control =~ /^Database cluster state: +shut down$/m;
	my ($start) =
	  "$label$control" =~ /(?:^START WAL LOCATION|REDO location): +(\S+)/m;
	my ($timeline) =
	  "$label$control" =~ /(?:^START TIMELINE|'s TimeLineID): +(\d+)/m;
	my (undef, $records) = try_run(
		[
			"$prefix/bin/pg_waldump", '--rmgr=Tablespace',
			"--path=$dir/pg_wal", "--start=$start",
			"--timeline=$timeline"
		],
		tied => 1);

	fail(
		"recovery of $dir would write to the tablespace $1",
		'Stop that cluster cleanly, or take a new base backup.'
	) if $records =~ /desc: CREATE \d+ "(.+)"/;
	return;
}

# Fails unless this installation can run a private copy.
sub check_origin ($dir, $prefix)
{
	fail(
		"$dir is not a data directory",
		'Name the folder that holds PG_VERSION; unpack a backup in tar format first.'
	) unless -f "$dir/PG_VERSION" && -d "$dir/global";
	my ($has) = read_file("$dir/PG_VERSION") =~ /(\d+)/;
	my ($needs) = run([ "$prefix/bin/postgres", '--version' ]) =~ /\) (\d+)/;

	fail("$dir is from PostgreSQL $has, and $prefix is $needs",
		'Give a dump of it to --setup.')
	  if $has != $needs;
	check_stopped($dir);
	for my $oid (names_in("$dir/pg_tblspc"),
		(read_if_there("$dir/tablespace_map") // '') =~ /^(\d+) /mg)
	{
		fail("tablespace $oid of $dir is missing",
			"Put its files, or a link to them, at $dir/pg_tblspc/$oid.")
		  unless -d "$dir/pg_tblspc/$oid";
	}
	check_replay($dir, $prefix);
	return;
}

# Where its postgresql.conf may be.  Debian and others keep that in another
# folder, which the command line of the last start names.
sub config_places ($dir)
{
	my %options = map { @$_{qw(name value)} } start_options($dir);

	return $options{config_file} // map { "$_/postgresql.conf" } $dir,
	  (read_if_there("$dir/postmaster.opts") // '') =~ m{"-D" ?"?(/.*?)"};
}

sub origin_config ($dir)
{
	my @places = config_places($dir);
	my ($file) = ((grep { -e } @places), $places[-1]);

	fail(
		"the settings of $dir are not in $file, or cannot be read",
		'Name its postgresql.conf with --config; an empty file gives the defaults.'
	) unless -r $file;
	return $file;
}

# Links are followed, so tablespaces end up inside the copy.
sub copy_origin ($dir, $data, $wal)
{
	my $copy = sub (@paths) {
		run([ qw(cp -RL --reflink=auto --), @paths ],
			tied => 1,
			cure =>
			  'Run this as a user who may read it, and check the free space.'
		);
	};

	fail(
		"the copy would lie inside $dir",
		'Name another --data-dir and --wal-dir.')
	  if grep { index(realpath($_), realpath($dir) . '/') == 0 } $data, $wal;
	$copy->(origin_files($dir), make_dir($data));
	$copy->("$dir/pg_wal/.", make_dir($wal));
	check_stopped($dir);
	make_dir("$data/pg_replslot");
	run([ qw(chmod -R), 'u+rwX,go-rwx', $data, $wal ]);
	give_to_runner($data);
	run([ qw(chown -R), "--reference=$data", $data, $wal ]);
	symlink $wal, "$data/pg_wal" or die "cannot link $data/pg_wal: $!\n";
	return;
}

1;

<?php
// A default MediaWiki that keeps all its state in one folder and asks no other server for anything.
$folder = getenv( 'WIKI_FOLDER' );

$wgSitename = 'Small Wiki';
$wgMetaNamespace = 'Project';
$wgServer = getenv( 'WIKI_ORIGIN' );
$wgScriptPath = '';
$wgArticlePath = '/index.php/$1';
$wgUsePathInfo = true;
$wgSecretKey = hash( 'sha256', $folder );
$wgLogos = [ '1x' => '/resources/assets/change-your-logo.svg' ];
$wgDefaultSkin = 'vector';
wfLoadSkin( 'Vector' );

$wgDBtype = 'sqlite';
$wgDBname = 'wiki';
$wgSQLiteDataDir = $folder;
$wgCacheDirectory = "$folder/cache";
$wgTmpDirectory = $folder;
$wgLocalisationCacheConf['store'] = 'array';
// SQLite has one writer at a time, so the cache has a file of its own, as the installer arranges it.
$wgObjectCaches[CACHE_DB] = [
	'class' => SqlBagOStuff::class,
	'loggroup' => 'SQLBagOStuff',
	'server' => [
		'type' => 'sqlite',
		'dbname' => 'wikicache',
		'tablePrefix' => '',
		'variables' => [ 'synchronous' => 'OFF' ],
		'dbDirectory' => $folder,
		'trxMode' => 'IMMEDIATE',
		'flags' => 0,
	],
];
$wgJobRunRate = 0;

$wgPingback = false;
$wgUseInstantCommons = false;
$wgEnableEmail = false;
$wgEnableUploads = false;

// So that a page on the watchlist is one that somebody put there.
$wgDefaultUserOptions['watchdefault'] = 0;
$wgDefaultUserOptions['watchcreations'] = 0;

// Saving the same text again leaves no revision, so the saves are counted here, a byte each.
$wgHooks['PageSaveComplete'][] = static function () use ( $folder ) {
	file_put_contents( "$folder/saves", '.', FILE_APPEND );
};
